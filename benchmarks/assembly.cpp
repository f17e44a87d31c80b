#include "model.hpp"

#include <partita/assembly/triplet_plan.hpp>
#include <partita/sparse/matrix_product.hpp>

#include <map>

namespace partita::bench {
namespace {

using Matrix = PartitionedSparseMatrix<double>;

double frobenius_norm(Mat a) {
  PetscReal result = 0;
  check(MatNorm(a, NORM_FROBENIUS, &result));
  return result;
}

/// The row and column of every element entry.
template <class Id> std::array<Buffer<Id>, 2> triplet_ids(const Model& model) {
  const int components = model.dofs.partition().block_size();
  std::array<Buffer<Id>, 2> ids;
  for (Buffer<Id>& list : ids) {
    list.reserve(Offset{model.dofs.own_cell_count()} * model.element_size() * model.element_size());
  }
  std::vector<Id> dofs(model.element_size());
  for (const auto nodes : model.global_nodes | std::views::chunk(model.element_size() / components)) {
    for (int k = 0; k < model.element_size(); ++k) {
      dofs[k] = nodes[k / components] * components + k % components;
    }
    for (const Id column : dofs) {
      ids[0].append_range(dofs);
      ids[1].insert(ids[1].end(), dofs.size(), column);
    }
  }
  return ids;
}

void compute_triplet_values(const Model& model, Buffer<double>& values) {
  const Offset size = Offset{model.element_size()} * model.element_size();
  values.resize(model.dofs.own_cell_count() * size);
  std::vector<double> load(model.element_size());
  for (LocalId cell = 0; cell < model.dofs.own_cell_count(); ++cell) {
    std::fill_n(&values[cell * size], size, 0);
    model.add_element(cell, &values[cell * size], load.data());
  }
}

/// PETSc overwrites the ids.
Owned<Mat> from_coo(const Model& model, std::array<Buffer<PetscInt>, 2> ids, const Buffer<double>& values) {
  const Owned<Mat> a = model.petsc_matrix(MATAIJ, false);
  check(MatSetPreallocationCOO(a, std::ssize(values), ids[0].data(), ids[1].data()));
  check(MatSetValuesCOO(a, values.data(), INSERT_VALUES));
  return a;
}

void time_assembly(const Harness& harness, const Model::Description& input, const Model& model) {
  const auto job = [&](const char* name, double target) {
    return Job{name, input.name, input.is_large ? target : 1, 1, input.is_large};
  };
  Buffer<double> values;
  compute_triplet_values(model, values);
  const auto their_ids = triplet_ids<PetscInt>(model);
  const Owned<Mat> coo = from_coo(model, their_ids, values);

  ElementAssembler<double> assembler = model.assembler();
  auto [a, b] = assembler.assemble(model.element_function());
  require_close("assembly from cells", a.frobenius_norm(), frobenius_norm(coo));
  harness.compare(job("assembly from cells, first", 8), [&] { model.assembler().assemble(model.element_function()); },
                  {{"COO", [&] {
                      Buffer<double> fresh;
                      compute_triplet_values(model, fresh);
                      from_coo(model, triplet_ids<PetscInt>(model), fresh);
                    }}});

  const Owned<Vec> their_b = to_petsc(b);
  std::vector<Contender> refills{{"COO", [&] {
                                    compute_triplet_values(model, values);
                                    check(MatSetValuesCOO(coo, values.data(), INSERT_VALUES));
                                  }}};
  for (const MatType type : {MATAIJ, MATBAIJ}) {
    refills.push_back({compose("MatSetValuesBlocked {}", type), [&, theirs = model.petsc_matrix(type, true)] {
                         check(MatZeroEntries(theirs));
                         check(VecZeroEntries(their_b));
                         model.petsc_fill(theirs, their_b);
                       }});
    refills.back().run();
  }
  harness.compare(
      job("assembly from cells, refill", 2), [&] { assembler.refill(a, b, model.element_function()); }, refills);

  const auto ids = triplet_ids<GlobalId>(model);
  const auto make_plan = [&] { return TripletPlan(a.rows(), a.rows(), ids[0], ids[1]); };
  harness.compare(job("assembly from triplets, first", 3), [&] { make_plan().assemble(values); },
                  {{"COO", [&] { from_coo(model, their_ids, values); }}});
  const TripletPlan plan = make_plan();
  a = plan.assemble(values);
  require_close("assembly from triplets", a.frobenius_norm(), frobenius_norm(coo));
  harness.compare(job("assembly from triplets, refill", 1.3), [&] { plan.refill(a, values); },
                  {{"COO", [&] { check(MatSetValuesCOO(coo, values.data(), INSERT_VALUES)); }}});
}

/// A smoothed prolongation from boxes of about 27 nodes, with one mode, or with six for elasticity.
Matrix prolongation_for(const Model& model, const Matrix& a) {
  const Partition& rows = a.rows();
  const int modes = rows.block_size() == 1 ? 1 : 6;
  const double boxes_per_side = std::cbrt(static_cast<double>(rows.nodes().global_size())) / 3;
  std::map<Point, GlobalId> boxes;
  std::vector<GlobalId> box_of;
  for (Point point : model.mesh.points | std::views::take(rows.nodes().own_size())) {
    std::ranges::transform(point, point.begin(), [&](double x) { return std::floor(x * boxes_per_side); });
    box_of.push_back(boxes.try_emplace(point, boxes.size()).first->second);
  }
  const Partition columns = Partition::from_count(a.comm(), std::ssize(boxes)).with_block_size(modes);
  std::vector<Triplet<double>> entries;
  for (LocalId row = 0; row < rows.own_size(); ++row) {
    for (int mode = 0; mode < modes; ++mode) {
      entries.push_back({rows.to_global(row), columns.to_global(0) + box_of[row / rows.block_size()] * modes + mode,
                         noise_of(row, mode)});
    }
  }
  return multiply(a, Matrix(rows, columns, entries));
}

void time_galerkin(const Harness& harness, const Model::Description& input, const Model& model) {
  const Matrix a = model.constrained_system().matrix;
  const Matrix p = prolongation_for(model, a);
  const Owned<Mat> their_a = to_petsc(a, MATAIJ);
  const Owned<Mat> their_p = to_petsc(p, MATAIJ);
  GalerkinProduct<double> product(a, p);
  std::vector<Contender> first;
  std::vector<Contender> repeated;
  for (const char* algorithm : {"default", harness.world().size() == 1 ? "rap" : "allatonce"}) {
    const auto compute = [&, algorithm] {
      Mat result = nullptr;
      check(MatProductCreate(their_a, their_p, nullptr, &result));
      check(MatProductSetType(result, MATPRODUCT_PtAP));
      check(MatProductSetAlgorithm(result, algorithm));
      check(MatProductSetFromOptions(result));
      check(MatProductSymbolic(result));
      check(MatProductNumeric(result));
      return Owned<Mat>(result, MatDestroy);
    };
    const Owned<Mat> theirs = compute();
    require_close("Galerkin product", product.result().frobenius_norm(), frobenius_norm(theirs));
    first.push_back({compose("MatPtAP {}", algorithm), compute});
    repeated.push_back({first.back().name, [theirs] { check(MatProductNumeric(theirs)); }});
  }
  const double target = input.is_large ? 2 : 1;
  harness.compare({"Galerkin product, first", input.name, target, 1, input.is_large}, [&] { galerkin(a, p); }, first);
  harness.compare(
      {"Galerkin product, repeated", input.name, target, 1, input.is_large}, [&] { product.update(a, p); }, repeated);
}

}  // namespace

void assembly(const Harness& harness) {
  for (const auto& [group, time] : {std::pair{"assembly", &time_assembly}, {"Galerkin", &time_galerkin}}) {
    for (const Model::Description& input : Model::all(harness, group)) {
      if (!input.is_large || input.is_main()) {
        time(harness, input, Model(harness, input));
      }
    }
  }
}

}  // namespace partita::bench
