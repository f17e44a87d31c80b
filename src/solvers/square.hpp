#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// Returns a matrix whose rows and columns have the same own nodes. Any other is an `Error`.
template <Scalar T> const PartitionedSparseMatrix<T>& square(const PartitionedSparseMatrix<T>& a) {
  require_same_own_ids(a.rows(), "the matrix's rows", a.columns(), "its columns");
  if (a.block().rows != a.block().columns) {
    throw Error("a square matrix needs square blocks, not {} by {}", a.block().rows, a.block().columns);
  }
  return a;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used within the caller's expression.
}

}  // namespace partita::detail
