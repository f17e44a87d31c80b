#include "model.hpp"

#include <partita/assembly/dirichlet.hpp>
#include <partita/comm/collectives.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/solvers/multigrid/amg.hpp>

#include <fstream>
#include <malloc.h>

namespace partita::bench {
namespace {

using Matrix = PartitionedSparseMatrix<double>;
using Vector = PartitionedVector<double>;

struct Route {
  std::string_view name;
  std::string_view options;
};

constexpr std::array routes{
    Route{"GAMG", "-pc_type gamg -pc_gamg_aggressive_square_graph false -pc_gamg_reuse_interpolation"},
    Route{"GAMG, plain MIS", "-pc_type gamg -pc_gamg_aggressive_coarsening 0 -pc_gamg_reuse_interpolation"},
    Route{"BoomerAMG", "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i "
                       "-pc_hypre_boomeramg_P_max 4 "
                       "-pc_hypre_boomeramg_agg_nl 1 -pc_hypre_boomeramg_relax_type_down l1-Gauss-Seidel "
                       "-pc_hypre_boomeramg_relax_type_up backward-l1-Gauss-Seidel -pc_hypre_boomeramg_no_CF"}};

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

  Owned<KSP> solver(const Route& route) const {
    return make_solver(a_, compose("-ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol 1e-8 {}", route.options));
  }

  /// Returns the solution's norm.
  double solve(KSP solver) const {
    check(KSPSolve(solver, b_, x_));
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

Amg<double> multigrid_for(const Model& model, const Matrix& a) {
  return a.block().rows == 1 ? Amg<double>(a) : Amg<double>(a, rigid_body_modes(model.mesh.coordinates()));
}

double solve(const Matrix& a, const Vector& b, const Amg<double>& amg) {
  Vector x(a.rows());
  if (const SolveResult result = cg(a, b, x, amg); !result.converged()) {
    throw Error("the solve stopped: {}", to_string(result.reason));
  }
  return norm(x);
}

double from_mesh(const Model& model) {
  const auto [a, b] = model.constrained_system();
  return solve(a, b, multigrid_for(model, a));
}

double from_mesh(const Model& model, const Route& route) {
  const PetscProblem problem(model);
  return problem.solve(problem.solver(route));
}

void time_model(const Harness& harness, const Model::Description& input) {
  Model model(harness, input);
  const auto job = [&](const char* name) { return Job{name, input.name, input.is_large ? 3 : 1}; };
  const auto by_each_route = [&](const auto& run) {
    return std::vector<Contender>(std::from_range, routes | std::views::transform([&](const Route& route) {
                                                     return Contender{std::string(route.name),
                                                                      [&route, run] { run(route); }};
                                                   }));
  };
  const double expected = from_mesh(model);
  const auto verify = [expected](double theirs) { require_close("multigrid", expected, theirs, 1e-6); };
  harness.compare(
      job("multigrid: mesh to solution"), [&] { from_mesh(model); },
      by_each_route([&](const Route& route) { verify(from_mesh(model, route)); }));

  PetscProblem theirs(model);
  auto [a, b] = model.constrained_system();
  const auto from_matrix = [&] {
    const Matrix untuned(a.rows(), a.columns(), a.local());
    solve(untuned, b, multigrid_for(model, untuned));
  };
  harness.compare(job("multigrid: set-up and solve"), from_matrix,
                  by_each_route([&](const Route& route) { verify(theirs.solve(theirs.solver(route))); }));

  // Both sides keep the transfers that they built for other coefficients.
  if (const Job refresh = job("multigrid: new values"); harness.wants(refresh.name)) {
    ElementAssembler<double> assembler = model.assembler();
    Dirichlet<double> walls(a.rows(), model.fixed);
    Amg<double> amg = multigrid_for(model, a);
    std::vector<Owned<KSP>> solvers;
    for (const Route& route : routes) {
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
    harness.compare(refresh, ours, by_each_route([&](const Route& route) {
                      theirs.refill();
                      require_close(refresh.name, changed, theirs.solve(solvers[&route - routes.data()]), 1e-6);
                    }));
  }
}

}  // namespace

void multigrid(const Harness& harness) {
  for (const Model::Description& input :
       harness.wants_group("multigrid") ? Model::all(harness) : std::vector<Model::Description>()) {
    time_model(harness, input);
  }
}

void peak_memory(const Harness& harness, std::string_view side) {
  const Model::Description input = Model::all(harness).at(0);
  const Model model(harness, input);
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;  // Forgets the peak of reading the mesh.
  const auto* const route = std::ranges::find(routes, side, &Route::name);
  keep(route != routes.end() ? from_mesh(model, *route) : from_mesh(model));

  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  harness.report_memory(input.name, side, all_reduce(harness.world(), kibibytes * 1024, Op::sum));
}

}  // namespace partita::bench
