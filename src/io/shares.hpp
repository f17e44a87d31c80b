#pragma once

#include <partita/partition/redistribution.hpp>
#include <partita/sparse/redistribution.hpp>
#include <partita/vector/transfers.hpp>

// How matrices and vectors are shared among the ranks while they are read or written.

namespace partita::detail {

/// What a file promises.
struct MatrixSize {
  GlobalId rows;
  GlobalId columns;
  Offset entries;
};

/// The row and column partitions to read a matrix onto. One that cannot be held is an `Error` that starts
/// with `place`. Collective.
template <Scalar T>
std::pair<Partition, Partition> partitions_for(const Communicator& comm, std::string_view place, MatrixSize size,
                                               int block_size) {
  if (block_size < 1 || size.rows % block_size != 0 || size.columns % block_size != 0) {
    throw Error("{}: a matrix of {} by {} does not divide into blocks of {}", place, size.rows, size.columns,
                block_size);
  }
  const GlobalId longest = std::max(size.rows, size.columns);
  if (longest / comm.size() >= std::numeric_limits<LocalId>::max()) {
    throw Error("{}: {} rows or columns are more than {} ranks can index", place, longest, comm.size());
  }
  // Assembly holds each entry in three forms, and a matrix is of no use without room for a few vectors.
  const double bytes =
      static_cast<double>(size.entries) * (28 + 3 * sizeof(T)) + static_cast<double>(longest) * (16 + 4 * sizeof(T));
  require_memory(comm, bytes / comm.size(),
                 compose("{}: a matrix of {} by {} with {} entries", place, size.rows, size.columns, size.entries));
  const auto uniform = [&](GlobalId ids) {
    return Partition::uniform(comm, ids / block_size).with_block_size(block_size);
  };
  const Partition rows = uniform(size.rows);
  return {rows, size.rows == size.columns ? rows : uniform(size.columns)};
}

/// This rank's stretch of the values in global order. Collective.
template <Scalar T> std::vector<T> ordered_share(const PartitionedVector<T>& x) {
  return redistributed(x, contiguous_like(x.partition())).own_values();
}

/// This rank's stretch of the entries by rows and then by columns. It has as many rows as the rank owns. Collective.
template <Scalar T> std::vector<Triplet<T>> ordered_share(const PartitionedSparseMatrix<T>& a) {
  std::vector<Triplet<T>> entries = a.rows().is_contiguous()
                                        ? a.own_triplets()
                                        : redistributed(a, contiguous_like(a.rows()), a.columns()).own_triplets();
  for (const auto row :
       entries | std::views::chunk_by([](const Triplet<T>& x, const Triplet<T>& y) { return x.row == y.row; })) {
    std::ranges::sort(row, {}, &Triplet<T>::column);
  }
  return entries;
}

}  // namespace partita::detail
