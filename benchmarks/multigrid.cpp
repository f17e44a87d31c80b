#include "model.hpp"

#include <partita/assembly/dirichlet.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/solvers/multigrid/amg.hpp>

namespace partita::bench {
namespace {

using Matrix = PartitionedSparseMatrix<double>;
using Vector = PartitionedVector<double>;

class PetscProblem {
public:
  explicit PetscProblem(const Model& model)
      : model_(&model), a_(model.petsc_matrix(MATAIJ, true)), b_(to_petsc(Vector(model.dofs.partition()))),
        x_(to_petsc(Vector(model.dofs.partition()))) {
    fill();
    check(MatSetOption(a_, MAT_SPD, PETSC_TRUE));
    check(MatSetOption(a_, MAT_SPD_ETERNAL, PETSC_TRUE));
    if (model.dofs.partition().block_size() > 1) {
      MatNullSpace modes = nullptr;
      check(MatNullSpaceCreateRigidBody(to_petsc(model.mesh.coordinates()), &modes));
      check(MatSetNearNullSpace(a_, modes));
      check(MatNullSpaceDestroy(&modes));
    }
  }

  void refill() {
    check(MatZeroEntries(a_));
    check(VecZeroEntries(b_));
    fill();
  }

  Owned<KSP> solver(const MultigridRoute& route) const {
    return make_solver(a_, compose("{} {}", true_residual_cg, route.options));
  }

  /// Returns the solution's norm.
  double solve(KSP solver) const {
    check(KSPSolve(solver, b_, x_));
    KSPConvergedReason reason{};
    check(KSPGetConvergedReason(solver, &reason));
    if (reason < 0) {
      throw GaveUp("stopped with {}", KSPConvergedReasons[reason]);
    }
    return fresh_norm(x_);
  }

private:
  void fill() {
    model_->petsc_fill(a_, b_);
    const Partition& rows = model_->dofs.partition();
    const std::vector<PetscInt> fixed(
        std::from_range, model_->fixed | std::views::transform([&](LocalId id) { return rows.to_global(id); }));
    check(VecZeroEntries(x_));
    check(MatZeroRowsColumns(a_, static_cast<PetscInt>(fixed.size()), fixed.data(), 1, x_, b_));
  }

  const Model* model_;
  Owned<Mat> a_;
  Owned<Vec> b_;
  Owned<Vec> x_;
};

double from_mesh(const Model& model, const MultigridRoute& route) {
  const PetscProblem problem(model);
  return problem.solve(problem.solver(route));
}

void time_model(const Harness& harness, const Model::Description& input) {
  Model model(harness, input);
  const auto job = [&](const char* name) { return Job{name, input.name, input.is_large ? 3 : 1, 1, input.is_large}; };
  const auto by_each_route = [&](const auto& run) {
    return std::vector<Contender>(std::from_range,
                                  multigrid_routes | std::views::transform([&](const MultigridRoute& route) {
                                    return Contender{std::string(route.name), [&route, run] { run(route); }};
                                  }));
  };
  const double expected = model.solve();
  const auto verify = [expected](double theirs) { require_close("multigrid", expected, theirs, 1e-6); };
  harness.compare(
      job("multigrid: mesh to solution"), [&] { model.solve(); },
      by_each_route([&](const MultigridRoute& route) { verify(from_mesh(model, route)); }));

  if (input.is_large && !input.is_main()) {
    return;
  }

  PetscProblem theirs(model);
  auto [a, b] = model.constrained_system();
  const auto from_matrix = [&] {
    const Matrix untuned(a.rows(), a.columns(), a.local());
    solve(untuned, b, model.multigrid(untuned));
  };
  harness.compare(job("multigrid: set-up and solve"), from_matrix,
                  by_each_route([&](const MultigridRoute& route) { verify(theirs.solve(theirs.solver(route))); }));

  // Both sides keep the transfers that they built for other coefficients.
  if (const Job refresh = job("multigrid: new values"); harness.wants(refresh.name)) {
    ElementAssembler<double> assembler = model.assembler();
    Dirichlet<double> walls(a.rows(), model.fixed);
    Amg<double> amg = model.multigrid(a);
    std::vector<Owned<KSP>> solvers;
    for (const MultigridRoute& route : multigrid_routes) {
      theirs.solve(solvers.emplace_back(theirs.solver(route)));
    }
    model.seed = 1;
    const auto ours = [&] {
      assembler.refill(a, b, model.element_function());
      walls.apply(a, b);
      amg.refresh(a);
      return solve(a, b, amg);
    };
    const double changed = ours();
    harness.compare(refresh, ours, by_each_route([&](const MultigridRoute& route) {
                      theirs.refill();
                      require_close(refresh.name, changed, theirs.solve(solvers[&route - multigrid_routes.data()]),
                                    1e-6);
                    }));
  }
}

}  // namespace

void multigrid(const Harness& harness) {
  for (const Model::Description& input : Model::all(harness, "multigrid")) {
    time_model(harness, input);
  }
}

void peak_memory(const Harness& harness, std::string_view side) {
  const Model::Description input = Model::all(harness, "memory").at(0);
  const Model model(harness, input);
  const auto* const route = std::ranges::find(multigrid_routes, side, &MultigridRoute::name);
  const double bytes =
      harness.peak_bytes([&] { keep(route != multigrid_routes.end() ? from_mesh(model, *route) : model.solve()); })
          .first;
  harness.print(
      {.job = "peak memory", .input = input.name, .peer = std::string(side), .ours = bytes, .is_memory = true});
}

}  // namespace partita::bench
