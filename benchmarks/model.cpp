#include "model.hpp"

#include "../apps/fem/physics.hpp"

#include <partita/assembly/dirichlet.hpp>
#include <partita/gallery/box.hpp>
#include <partita/io/gmsh.hpp>

namespace partita::bench {
namespace {

template <int N> void add_stiffness(const Mesh& mesh, LocalId cell, int components, double factor, double* entries) {
  std::span<double> ke(entries, std::size_t{N} * N * components * components);
  if (components == 1) {
    fem::Diffusion<3>::add_stiffness(fem::Cell<3, N>(mesh, cell), factor, ke);
  } else {
    fem::Elasticity<3>(1, 0.3).add_stiffness(fem::Cell<3, N>(mesh, cell), factor, ke);
  }
}

Mesh mesh_of(const Harness& harness, const Model::Description& description) {
  if (const auto* const nodes = std::get_if<GlobalId>(&description.mesh)) {
    return gallery::mesh(harness.world(), {.nodes = *nodes});
  }
  return read_gmsh(harness.world(), harness.settings().meshes / std::get<std::string>(description.mesh));
}

}  // namespace

std::vector<Model::Description> Model::all(const Harness& harness) {
  std::vector<Description> models{
      {"Poisson, hexahedra, 10^3", 1, 10, false},       {"Poisson, hexahedra, 21^3", 1, 21, false},
      {"Poisson, hexahedra, 100^3", 1, 100, true},      {"elasticity, hexahedra, 12^3", 3, 12, false},
      {"elasticity, hexahedra, 56^3", 3, 56, true},     {"Poisson, tetrahedra", 1, "fine.msh", true},
      {"elasticity, tetrahedra", 3, "coarse.msh", true}};
  std::erase_if(models, [&](const Description& model) {
    return !harness.wants_input(model.name) ||
           (harness.settings().meshes.empty() && std::holds_alternative<std::string>(model.mesh));
  });
  return models;
}

Model::Model(const Harness& harness, const Description& description)
    : mesh(mesh_of(harness, description)), dofs(mesh.cells.with_components(description.components)) {
  const int components = description.components;
  if (std::holds_alternative<GlobalId>(description.mesh)) {
    Eigen::MatrixXd ke = Eigen::MatrixXd::Zero(8 * components, 8 * components);
    add_stiffness<8>(mesh, 0, components, 1, ke.data());
    reference_ = ke.selfadjointView<Eigen::Upper>();
  }
  for (LocalId node = 0; node < mesh.cells.partition().own_size(); ++node) {
    if (mesh.points[node][0] < 1e-9) {
      fixed.append_range(std::views::iota(node * components, (node + 1) * components));
    }
  }
  const IdMap ids = dofs.partition().map(Memory::host);
  global_nodes.assign_range(dofs.nodes().host |
                            std::views::transform([&](LocalId node) { return ids.global_node(node); }));

  const CsrPattern pattern = ElementAssembler<float>(mesh.cells).assemble_matrix([](LocalId, auto&) {}).pattern();
  for (LocalId row = 0; row < pattern.rows(); ++row) {
    const Offset first_ghost = pattern.seek(row, pattern.rows());
    own_lengths_.push_back(static_cast<PetscInt>(first_ghost - pattern.row(row).begin));
    ghost_lengths_.push_back(static_cast<PetscInt>(pattern.row(row).end - first_ghost));
  }
}

void Model::add_element(LocalId cell, double* ke, double* fe) const {
  const double k =
      1 + 9 * noise_of(seed, global_nodes[dofs.offsets().host[cell]], global_nodes[dofs.offsets().host[cell] + 2]);
  if (is_box()) {
    Eigen::VectorXd::Map(ke, reference_.size()) += k * Eigen::VectorXd::Map(reference_.data(), reference_.size());
  } else {
    add_stiffness<4>(mesh, cell, dofs.partition().block_size(), k, ke);
  }
  Eigen::ArrayXd::Map(fe, element_size()) += 1e-6;
}

LinearSystem<double> Model::constrained_system() const {
  LinearSystem<double> system = assembler().assemble(element_function());
  Dirichlet<double>(dofs.partition(), fixed).apply(system.matrix, system.vector);
  return system;
}

Owned<Mat> Model::petsc_matrix(MatType type, bool is_preallocated) const {
  const Partition& rows = dofs.partition();
  Mat a = nullptr;
  check(MatCreate(PETSC_COMM_WORLD, &a));
  check(MatSetSizes(a, rows.own_size(), rows.own_size(), PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetBlockSize(a, rows.block_size()));
  check(MatSetType(a, type));
  if (is_preallocated) {
    check(MatXAIJSetPreallocation(a, rows.block_size(), own_lengths_.data(), ghost_lengths_.data(), nullptr, nullptr));
  }
  return {a, MatDestroy};
}

void Model::petsc_fill(Mat a, Vec b) const {
  const int corners = element_size() / dofs.partition().block_size();
  std::vector<double> element(Offset{element_size()} * (element_size() + 1));
  double* const load = &element[element.size() - element_size()];
  for (LocalId cell = 0; cell < dofs.own_cell_count(); ++cell) {
    std::ranges::fill(element, 0);
    add_element(cell, element.data(), load);
    const PetscInt* const nodes = &global_nodes[Offset{cell} * corners];
    check(MatSetValuesBlocked(a, corners, nodes, corners, nodes, element.data(), ADD_VALUES));
    check(VecSetValuesBlocked(b, corners, nodes, load, ADD_VALUES));
  }
  check(MatAssemblyBegin(a, MAT_FINAL_ASSEMBLY));
  check(VecAssemblyBegin(b));
  check(MatAssemblyEnd(a, MAT_FINAL_ASSEMBLY));
  check(VecAssemblyEnd(b));
}

}  // namespace partita::bench
