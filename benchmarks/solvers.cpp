#include "harness.hpp"
#include "petsc.hpp"

#include <partita/gallery/box.hpp>
#include <partita/solvers/block_jacobi.hpp>
#include <partita/solvers/chebyshev.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/solvers/subdomains.hpp>
#include <partita/sparse/redistribution.hpp>

namespace partita::bench {
namespace {

using Matrix = PartitionedSparseMatrix<double>;
using Vector = PartitionedVector<double>;

class Solves {
public:
  Solves(const Harness& harness, std::string input, const Matrix& a)
      : harness_(&harness), input_(std::move(input)), a_(renumbered(a)), b_(rough_vector(a_.rows(), 2)),
        their_b_(to_petsc(b_)), their_x_(to_petsc(b_)),
        formats_{{MATAIJ, to_petsc(a_, MATAIJ)}, {MATSBAIJ, to_petsc(a_, MATSBAIJ)}} {}

  /// A fixed number of iterations with Jacobi.
  void time(Method method, std::string_view petsc_options) const {
    constexpr int iterations = 30;
    const Jacobi jacobi(a_);
    Workspace<double> workspace;
    Vector x(a_.rows());
    const auto ours = [&] {
      x.fill(0);
      keep(method(a_, b_, x, jacobi, {.relative_tolerance = 0, .max_iterations = iterations, .workspace = &workspace})
               .residual);
    };
    ours();
    std::vector<Contender> peers;
    for (const auto& [type, matrix] : formats_) {
      const Owned<KSP> solver =
          make_solver(matrix, compose("-pc_type jacobi -ksp_rtol 0 -ksp_max_it {} {}", iterations, petsc_options));
      peers.push_back({compose("KSP {}", type), [this, solver] { check(KSPSolve(solver, their_b_, their_x_)); }});
      peers.back().run();
      // PETSc's pipelined CG makes one iteration more than its limit.
      PetscInt made = 0;
      check(KSPGetIterationNumber(solver, &made));
      check(KSPSetTolerances(solver, 0, PETSC_CURRENT, PETSC_CURRENT, iterations - (made - iterations)));
      peers.back().run();
      require_close(method.name, norm(x), fresh_norm(their_x_), 1e-2);
    }
    harness_->compare({compose("solver: {} + Jacobi iteration", method.name), input_, {}, iterations}, ours, peers);
  }

  /// Set-up, and CG to 1e-8.
  template <class Preconditioner> void time(std::string_view name, std::string_view petsc_options) const {
    Vector x(a_.rows());
    const auto ours = [&] {
      const Matrix untuned(a_.rows(), a_.columns(), a_.local());
      x.fill(0);
      keep(cg(untuned, b_, x, Preconditioner(untuned)).residual);
    };
    const auto theirs = [&] {
      check(KSPSolve(make_solver(formats_.front().second, compose("{} {}", true_residual_cg, petsc_options)), their_b_,
                     their_x_));
    };
    ours();
    theirs();
    require_close(name, norm(x), fresh_norm(their_x_), 1e-5);
    harness_->compare({compose("solver: CG + {}, set-up and solve", name), input_}, ours,
                      {{compose("`{}`", petsc_options.substr(0, petsc_options.find(" -"))), theirs}});
  }

private:
  const Harness* harness_;
  std::string input_;
  Matrix a_;
  Vector b_;
  Owned<Vec> their_b_;
  Owned<Vec> their_x_;
  std::vector<std::pair<MatType, Owned<Mat>>> formats_;
};

}  // namespace

void solvers(const Harness& harness) {
  if (!harness.wants_group("solver")) {
    return;
  }
  const Solves poisson(harness, "Poisson, hexahedra, 74^3", gallery::poisson(harness.world(), {.nodes = 74}));
  poisson.time(pipelined_cg, "-ksp_type pipecg -ksp_norm_type natural");
  poisson.time(minres, "-ksp_type minres");
  poisson.time(gmres, "-ksp_type gmres -ksp_pc_side right");
  poisson.time(fgmres, "-ksp_type fgmres");
  poisson.time(bicgstab, "-ksp_type bcgs -ksp_pc_side right");
  poisson.time<ChebyshevIteration<double>>("Chebyshev",
                                           "-pc_type ksp -ksp_ksp_type chebyshev -ksp_ksp_max_it 4 -ksp_ksp_norm_type "
                                           "none -ksp_pc_type jacobi -ksp_ksp_chebyshev_esteig 0,0.03,0,1.1");
  poisson.time<GaussSeidel<double>>("Gauss-Seidel", "-pc_type sor");
  poisson.time<Schwarz<double>>("Schwarz", "-pc_type asm -pc_asm_type basic -sub_pc_type icc");
  Solves(harness, "elasticity, hexahedra, 36^3", gallery::elasticity(harness.world(), {.nodes = 36}))
      .time<BlockJacobi<double>>("block Jacobi", "-pc_type pbjacobi");
  Solves(harness, "Poisson, hexahedra, 16^3", gallery::poisson(harness.world(), {.nodes = 16}))
      .time<Direct<double>>("direct",
                            "-pc_type redundant -redundant_pc_type cholesky -redundant_pc_factor_mat_ordering_type nd");
}

}  // namespace partita::bench
