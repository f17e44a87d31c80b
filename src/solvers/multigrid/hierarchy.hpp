#pragma once

#include "../dense_solver.hpp"

#include <partita/partition/redistribution.hpp>
#include <partita/solvers/chebyshev.hpp>
#include <partita/solvers/multigrid/amg.hpp>
#include <partita/sparse/matrix_product.hpp>
#include <partita/sparse/redistribution.hpp>
#include <partita/vector/norms.hpp>

#include <deque>

namespace partita::detail {

/// The way from one level to the next.
template <Scalar T> struct Coarsening {
  using Matrix = PartitionedSparseMatrix<T>;

  /// How the coarse level moves onto fewer ranks.
  struct Gathering {
    Redistribution vectors;
    MatrixRedistribution matrices;
    Matrix matrix;
  };

  const Matrix& coarse() const { return gathering ? gathering->matrix : product.result(); }

  /// Of the finer level.
  double largest_eigenvalue;
  Matrix prolongation;
  Matrix restriction;
  MatrixProduct<T> product;
  std::optional<Gathering> gathering{};
};

/// The levels of multigrid in double precision, with the plans that compute them again. The first level's
/// matrix is the caller's. Every call is collective.
template <Scalar T> struct Hierarchy {
  using Matrix = PartitionedSparseMatrix<T>;

  Hierarchy(const Matrix& a, std::span<const PartitionedVector<T>> given, const AmgOptions& options);
  void refresh(const Matrix& a);

  const Matrix& matrix(std::size_t level, const Matrix&& first) const = delete;
  const Matrix& matrix(std::size_t level, const Matrix& first) const {
    return level == 0 ? first : steps[level - 1].coarse();
  }

  std::deque<Coarsening<T>> steps;
  /// Takes the last level to rank 0, which solves it.
  std::optional<Redistribution> to_root;
  DenseSolver<Promoted<T>> coarsest;
  /// The largest diagonal entry of the first level, and an estimate of its smallest nonzero eigenvalue.
  double largest = 0;
  double smallest = 0;

private:
  void finish(const Matrix& a);
};

}  // namespace partita::detail
