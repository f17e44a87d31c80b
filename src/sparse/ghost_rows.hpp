#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// A reusable plan that copies a matrix's rows to the ranks that ghost them.
class GhostRows {
public:
  /// `wanted` has the own nodes of the matrix's rows, and the ghosts to fetch. Collective.
  GhostRows(const Partition& wanted, Partition columns, const CsrPattern& pattern);

  /// The matrix's columns, with those of the fetched rows as further ghosts.
  const Partition& columns() const { return columns_; }
  /// One row per wanted ghost. Their columns are local ids of `columns()`, in no order.
  const Jagged<LocalId>& rows() const { return rows_; }

  /// The blocks of those rows, from the matrix's `values` on the host. Collective.
  template <Scalar T> Buffer<T> fetch(const HostArray<T>& values, BlockShape block) const {
    Buffer<T> fetched(rows_.values.size() * block.size());
    blocks_.broadcast({values, block.size()}, {fetched, block.size()});
    return fetched;
  }

private:
  Partition columns_;
  Jagged<LocalId> rows_;
  StarForest blocks_;
};

/// The same pattern over only those ghost columns that it uses. Collective.
std::pair<Partition, CsrPattern> without_unused_ghosts(const Partition& columns, const CsrPattern& pattern);

}  // namespace partita::detail
