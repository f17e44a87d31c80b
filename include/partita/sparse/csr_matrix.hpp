#pragma once

#include <partita/core/array.hpp>

#include <optional>

namespace partita {

/// The rows and columns of each dense block.
struct BlockShape {
  int rows = 1;
  int columns = 1;

  constexpr int size() const { return rows * columns; }
  bool operator==(const BlockShape&) const = default;
};

/// Which blocks one rank's matrix stores, in compressed rows. Columns ascend within a row. It is never
/// changed, so copies share it.
struct CsrPattern {
  LocalId columns = 0;
  Mirrored<Offset> offsets;
  Mirrored<LocalId> indices;

  LocalId rows() const { return static_cast<LocalId>(offsets.host.size() - 1); }
  Offset size() const { return std::ssize(indices.host); }
  Range row(LocalId i) const { return {.begin = offsets.host[i], .end = offsets.host[i + 1]}; }
  std::span<const LocalId> columns_in(Range entries) const {
    return indices.host.span().subspan(entries.begin, entries.size());
  }
  /// The position of entry `(i, column)`, if it is stored.
  std::optional<Offset> find(LocalId i, LocalId column) const {
    const Offset position = seek(i, column);
    return position < row(i).end && indices.host[position] == column ? std::optional(position) : std::nullopt;
  }
  Offset longest_row() const;

  bool operator==(const CsrPattern& other) const;
  /// The first entry of row `i` whose column is at least `column`.
  Offset seek(LocalId i, LocalId column) const {
    const std::span<const LocalId> row_columns = columns_in(row(i));
    if (row_columns.empty() || row_columns.back() < column) {
      return row(i).end;
    }
    return row(i).begin + (std::ranges::lower_bound(row_columns, column) - row_columns.begin());
  }
};

/// One rank's matrix in block CSR. Each block is stored row by row.
template <Scalar T> struct CsrMatrix {
  CsrPattern pattern;
  BlockShape block;
  Array<T> values;
};

/// The same matrix in smaller blocks, whose sides divide those of its own.
template <Scalar T> CsrMatrix<T> in_blocks_of(BlockShape shape, const CsrMatrix<T>& matrix);

/// The same matrix in blocks of one entry.
template <Scalar T> CsrMatrix<T> unblocked(const CsrMatrix<T>& matrix) { return in_blocks_of({}, matrix); }

/// A pattern's transpose, and for each of its entries the position of the original.
struct TransposedPattern {
  explicit TransposedPattern(const CsrPattern& original);

  CsrPattern pattern;
  Mirrored<LocalId> sources;
};

/// `to[k]` becomes the transpose of the block `from[sources[k]]`, in a kernel.
template <Scalar T> void gather_transposed(const T* from, BlockShape block, std::span<const LocalId> sources, T* to);

template <Scalar T> CsrMatrix<T> transposed(const CsrMatrix<T>& matrix);

/// Whether the leading square part equals its conjugate transpose exactly, in pattern and values. It compares 64-bit
/// digests of the two triangles, which takes one sweep.
template <Scalar T> bool is_hermitian(const CsrMatrix<T>& matrix);

}  // namespace partita
