#include "local_solver.hpp"

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>

namespace partita::detail {
namespace {

template <class S> using ByColumns = Eigen::SparseMatrix<S>;

/// To rounding, with a diagonal of ones.
template <class S> bool is_hermitian_with_unit_diagonal(const ByColumns<S>& a) {
  constexpr double rounding = 1e-6;  // Enough for entries that came from single precision.
  const ByColumns<S> difference = a - ByColumns<S>(a.adjoint());
  return (Eigen::VectorX<S>(a.diagonal()).array() - S{1}).abs().maxCoeff() < rounding &&
         difference.coeffs().abs().maxCoeff() < rounding;
}

/// Nothing if the factorization fails.
template <class Solver, class S> LocalSolver<S> try_factorizing(const ByColumns<S>& a) {
  const auto solver = std::make_shared<Solver>();
  if constexpr (requires { solver->setDroptol(0); }) {
    solver->setDroptol(1e-3);
    solver->setFillfactor(3);
  }
  if (solver->compute(a); solver->info() != Eigen::Success) {
    return {};
  }
  // A pivot that is tiny rather than zero shows as an overflow.
  if (!Eigen::VectorX<S>(solver->solve(Eigen::VectorX<S>::Ones(a.rows()).eval())).allFinite()) {
    return {};
  }
  return [solver, solution = Eigen::VectorX<S>()](Eigen::VectorX<S>& x) mutable {
    solution = solver->solve(x);
    x.swap(solution);
  };
}

}  // namespace

template <class S> LocalSolver<S> gauss_seidel_sweeps(const LocalMatrix<S>& a) {
  Eigen::VectorX<S> scaling = Eigen::VectorX<S>(a.diagonal()).cwiseInverse();
  const LocalMatrix<S> scaled = scaling.asDiagonal() * a;
  return [scaling, lower = LocalMatrix<S>(scaled.template triangularView<Eigen::StrictlyLower>()),
          upper = LocalMatrix<S>(scaled.template triangularView<Eigen::StrictlyUpper>())](Eigen::VectorX<S>& x) {
    x.array() *= scaling.array();
    lower.template triangularView<Eigen::UnitLower>().solveInPlace(x);
    upper.template triangularView<Eigen::UnitUpper>().solveInPlace(x);
  };
}

template <class S> LocalSolver<S> factorized(const LocalMatrix<S>& a, Factorization factorization) {
  if (a.rows() == 0) {
    return [](Eigen::VectorX<S>&) {};
  }
  // Scaling makes the choice of pivots, and what is dropped, independent of the unknowns' units.
  Eigen::VectorX<S> scaling(a.rows());
  for (Eigen::Index i = 0; i < a.rows(); ++i) {
    const double size = a.coeff(i, i) != S{} ? std::abs(a.coeff(i, i)) : a.row(i).cwiseAbs().sum();
    if (size == 0) {
      throw LocalError("the matrix is singular: local row {} holds only zeros", i);
    }
    scaling[i] = 1 / std::sqrt(size);
  }
  const ByColumns<S> scaled = scaling.asDiagonal() * a * scaling.asDiagonal();
  const bool is_complete = factorization == Factorization::complete;
  LocalSolver<S> solve;
  if (is_hermitian_with_unit_diagonal(scaled)) {
    solve = is_complete
                ? try_factorizing<Eigen::SimplicialLLT<ByColumns<S>>>(scaled)
                : try_factorizing<Eigen::IncompleteCholesky<S, Eigen::Lower, Eigen::NaturalOrdering<int>>>(scaled);
  }
  if (!solve) {
    solve = is_complete ? try_factorizing<Eigen::SparseLU<ByColumns<S>>>(scaled)
                        : try_factorizing<Eigen::IncompleteLUT<S>>(scaled);
  }
  if (!solve) {
    throw LocalError("the {} factorization met a zero pivot; the matrix is singular, or is not finite",
                     is_complete ? "complete" : "incomplete");
  }
  return [scaling, solve](Eigen::VectorX<S>& x) {
    x.array() *= scaling.array();
    solve(x);
    x.array() *= scaling.array();
  };
}

#define PARTITA_INSTANTIATE(S)                                                                                         \
  template LocalSolver<S> gauss_seidel_sweeps(const LocalMatrix<S>&);                                                  \
  template LocalSolver<S> factorized(const LocalMatrix<S>&, Factorization);
PARTITA_FOR_EACH_DOUBLE(PARTITA_INSTANTIATE)

}  // namespace partita::detail
