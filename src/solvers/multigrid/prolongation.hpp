#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// Near-null-space vectors on the host: `count` consecutive values for each own row.
template <Scalar T> struct Modes {
  int count;
  Buffer<T> values;
};

template <Scalar T> struct Prolongation {
  /// Its columns are the aggregates, each a node with one id per mode.
  PartitionedSparseMatrix<T> matrix;
  Modes<T> coarse_modes;
};

/// Aggregates the nodes of `a`, cuts the modes into orthonormal pieces over the aggregates, and smooths those by one
/// Jacobi step of the given `weight`. Weak couplings do not spread a piece, but still count. Collective.
template <Scalar T>
Prolongation<T> smoothed_prolongation(const PartitionedSparseMatrix<T>& a, const Modes<T>& modes, double threshold,
                                      double weight);

}  // namespace partita::detail
