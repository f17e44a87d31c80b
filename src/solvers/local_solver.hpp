#pragma once

#include <partita/solvers/subdomains.hpp>

#include <Eigen/SparseCore>

// Solvers for one rank's sparse matrix of `double` or its complex form. Failures are a `LocalError`.

namespace partita::detail {

template <class S> using LocalMatrix = Eigen::SparseMatrix<S, Eigen::RowMajor>;

/// Overwrites a right side with its solution.
template <class S> using LocalSolver = std::function<void(Eigen::VectorX<S>&)>;

template <class S> LocalSolver<S> gauss_seidel_sweeps(const LocalMatrix<S>& a);
template <class S> LocalSolver<S> factorized(const LocalMatrix<S>& a, Factorization factorization);

}  // namespace partita::detail
