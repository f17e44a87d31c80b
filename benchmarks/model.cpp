#include "model.hpp"

#include "../apps/fem/physics.hpp"

#include <partita/assembly/dirichlet.hpp>
#include <partita/gallery/box.hpp>
#include <partita/io/gmsh.hpp>
#include <partita/solvers/krylov.hpp>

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

constexpr std::array<std::array<int, 2>, 6> edges{{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};

/// Poisson's on a tetrahedron, for its corners and then its `edges`.
void add_quadratic_stiffness(const Mesh& mesh, LocalId cell, double factor, double* entries) {
  fem::Cell<3, 4>(mesh, cell).integrate([&](const auto& at) {
    Eigen::Matrix<double, 10, 3> gradients;
    gradients.topRows<4>() = (4 * at.values.array() - 1).matrix().asDiagonal() * at.gradients;
    for (int row = 4; const auto [i, j] : edges) {
      gradients.row(row++) = 4 * (at.values[i] * at.gradients.row(j) + at.values[j] * at.gradients.row(i));
    }
    Eigen::Matrix<double, 10, 10>::Map(entries) +=
        (factor * at.weight * gradients).eval().lazyProduct(gradients.transpose());
  });
}

Dofs with_edge_nodes(const Dofs& corners) {
  Jagged<Key> cells;
  for (LocalId cell = 0; cell < corners.cell_count(); ++cell) {
    const auto tag = [&](int corner) { return corners.key(corners.nodes_of(cell)[corner]).numbers().front(); };
    std::vector<Key> keys{tag(0), tag(1), tag(2), tag(3)};
    for (const auto [i, j] : edges) {
      keys.push_back({tag(i), tag(j)});
    }
    cells.push_back(keys);
  }
  return number_dofs(corners.partition().comm(), cells);
}

Mesh mesh_of(const Harness& harness, const Model::Description& description) {
  if (const auto* const nodes = std::get_if<GlobalId>(&description.mesh)) {
    return gallery::mesh(harness.world(), {.nodes = *nodes, .dimension = description.dimension});
  }
  return read_gmsh(harness.world(), harness.settings().meshes / std::get<std::string>(description.mesh));
}

}  // namespace

std::vector<Model::Description> Model::all(const Harness& harness, std::string_view group) {
  std::vector<Description> models{{"Poisson, hexahedra, 10^3", 1, 10, false},
                                  {"Poisson, hexahedra, 21^3", 1, 21, false},
                                  {"Poisson, hexahedra, 100^3", 1, 100, true},
                                  {"elasticity, hexahedra, 12^3", 3, 12, false},
                                  {"elasticity, hexahedra, 56^3", 3, 56, true},
                                  {"Poisson, tetrahedra", 1, "fine.msh", true},
                                  {"elasticity, tetrahedra", 3, "coarse.msh", true},
                                  {"Poisson, quadrilaterals, 1100^2", 1, 1100, true, 2},
                                  {"Poisson, quadratic tetrahedra", 1, "coarse.msh", true, 3, true}};
  std::erase_if(models, [&](const Description& model) {
    return !harness.wants_group(group) || !harness.wants_input(model.name) ||
           (harness.settings().meshes.empty() && std::holds_alternative<std::string>(model.mesh));
  });
  return models;
}

Model::Model(const Harness& harness, const Description& description)
    : mesh(mesh_of(harness, description)),
      numbering(description.is_quadratic ? with_edge_nodes(mesh.cells) : mesh.cells),
      dofs(numbering.with_components(description.components)),
      nodes_per_cell_(static_cast<int>(dofs.nodes_of(0).size())) {
  const int components = description.components;
  if (std::holds_alternative<GlobalId>(description.mesh)) {
    Eigen::MatrixXd ke = Eigen::MatrixXd::Zero(element_size(), element_size());
    mesh.dimension == 2 ? fem::Diffusion<2>::add_stiffness(fem::Cell<2, 4>(mesh, 0), 1, ke)
                        : add_stiffness<8>(mesh, 0, components, 1, ke.data());
    reference_ = ke.selfadjointView<Eigen::Upper>();
  }
  for (LocalId node = 0; node < numbering.partition().own_size(); ++node) {
    const Key key = numbering.key(node);
    if (std::ranges::all_of(key.numbers(), [&](GlobalId tag) { return mesh.points[mesh.cells.find(tag)][0] < 1e-9; })) {
      fixed.append_range(std::views::iota(node * components, (node + 1) * components));
    }
  }
  const IdMap ids = dofs.partition().map(Memory::host);
  global_nodes.assign_range(dofs.nodes().host |
                            std::views::transform([&](LocalId node) { return ids.global_node(node); }));

  const CsrPattern pattern = ElementAssembler<float>(numbering).assemble_matrix([](LocalId, auto&) {}).pattern();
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
  } else if (nodes_per_cell_ == 10) {
    add_quadratic_stiffness(mesh, cell, k, ke);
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

Amg<double> Model::multigrid(const PartitionedSparseMatrix<double>& a) const {
  return a.block().rows == 1 ? Amg<double>(a) : Amg<double>(a, rigid_body_modes(mesh.coordinates()));
}

double Model::solve() const {
  const auto [a, b] = constrained_system();
  return bench::solve(a, b, multigrid(a));
}

double solve(const PartitionedSparseMatrix<double>& a, const PartitionedVector<double>& b, const Amg<double>& amg) {
  PartitionedVector<double> x(a.rows());
  if (const SolveResult result = cg(a, b, x, amg); !result.converged()) {
    throw Error("the solve stopped: {}", to_string(result.reason));
  }
  return norm(x);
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
  const int corners = nodes_per_cell_;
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
