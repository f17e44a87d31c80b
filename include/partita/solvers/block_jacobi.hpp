#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// Solves with the dense block of each node on a square matrix's diagonal. For one block per rank, use
/// `Schwarz` without overlap.
template <Scalar T> class BlockJacobi {
public:
  /// A singular block is an `Error` that names its node. Collective.
  explicit BlockJacobi(const PartitionedSparseMatrix<T>& a);

  /// Collective.
  void apply(const PartitionedVector<T>& x, PartitionedVector<T>& y) const { inverse_.apply(x, y); }

private:
  PartitionedSparseMatrix<T> inverse_;
};

}  // namespace partita
