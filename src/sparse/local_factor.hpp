#pragma once

#include "ghost_rows.hpp"

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// One block row of a factor.
template <class T> struct FactorRow {
  std::span<const LocalId> columns;
  const T* values;
};

/// The pattern of a factor's own rows, followed by that of the rows that were fetched, if any.
struct FactorPattern {
  FactorPattern(const CsrPattern& own, const GhostRows* ghosts)
      : offsets(own.offsets.host.data()), indices(own.indices.host.data()), own_rows(own.rows()), ghost_rows(ghosts) {}

  LocalId rows() const { return own_rows + static_cast<LocalId>(ghost_rows->rows().size()); }
  LocalId columns() const { return ghost_rows->columns().nodes().local_size(); }

  std::span<const LocalId> columns_of(LocalId i) const {
    if (i < own_rows) [[likely]] {
      return {indices + offsets[i], indices + offsets[i + 1]};
    }
    return ghost_rows->rows()[i - own_rows];
  }

  const Offset* offsets;
  const LocalId* indices;
  LocalId own_rows;
  const GhostRows* ghost_rows;
};

/// The same with the values, on the host.
template <Scalar T> struct LocalFactor : FactorPattern {
  /// Collective.
  LocalFactor(const PartitionedSparseMatrix<T>& matrix, const GhostRows* ghosts)
      : FactorPattern(matrix.pattern(), ghosts), block(matrix.block()), values(matrix.local().values.on_host()),
        ghost_values(ghosts != nullptr ? ghosts->fetch(values, block) : Buffer<T>()) {}

  FactorRow<T> row(LocalId i) const {
    return {.columns = columns_of(i),
            .values = i < own_rows ? values.data() + offsets[i] * block.size()
                                   : ghost_values.data() + ghost_rows->rows().offsets[i - own_rows] * block.size()};
  }

  /// For rows that come in an order that the processor cannot foresee.
  void prefetch(LocalId i) const {
    const auto [row_columns, row_values] = row(i);
    __builtin_prefetch(row_columns.data());
    __builtin_prefetch(row_columns.data() + row_columns.size());
    for (std::size_t part = 0; part <= 3; ++part) {
      __builtin_prefetch(row_values + row_columns.size() * block.size() * part / 3);
    }
  }

  BlockShape block;
  HostArray<T> values;
  Buffer<T> ghost_values;
};

}  // namespace partita::detail
