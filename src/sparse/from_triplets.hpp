#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// Sends triplets to the owners of their rows, and compresses them there. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> from_triplets(const Partition& rows, const Partition& columns, std::span<const Triplet<T>> triplets);

}  // namespace partita::detail
