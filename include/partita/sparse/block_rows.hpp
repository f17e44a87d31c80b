#pragma once

#include <partita/sparse/csr_matrix.hpp>

namespace partita {

/// A matrix's pattern as kernels capture it. It points into the matrix, which must outlive it.
struct BlockRows {
  template <Scalar T>
  explicit BlockRows(const CsrMatrix<T>& matrix, Memory memory = Memory::device)
      : offsets(matrix.pattern.offsets.in(memory)), indices(matrix.pattern.indices.in(memory)), block(matrix.block) {}

  /// Calls `visit(column, position)` for each entry of `row`. All three count single entries, not blocks.
  constexpr void for_each_entry(Offset row, const auto& visit) const {
    if (block == BlockShape{}) {
      for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
        visit(indices[k], k);
      }
      return;
    }
    const LocalId node = static_cast<LocalId>(row) / block.rows;
    for (Offset k = offsets[node]; k < offsets[node + 1]; ++k) {
      const Offset first = ((k - node) * block.rows + row) * block.columns;
      for (int j = 0; j < block.columns; ++j) {
        visit(indices[k] * block.columns + j, first + j);
      }
    }
  }

  const Offset* offsets;
  const LocalId* indices;
  BlockShape block;
};

}  // namespace partita
