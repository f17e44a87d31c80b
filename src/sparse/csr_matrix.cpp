#include <partita/sparse/csr_matrix.hpp>

#include <partita/core/error.hpp>

#include <numeric>

namespace partita {

bool CsrPattern::operator==(const CsrPattern& other) const {
  const auto are_equal = [](const auto& a, const auto& b) {
    return a.size() == b.size() && (a.data() == b.data() || std::ranges::equal(a, b));
  };
  return columns == other.columns && are_equal(offsets.host, other.offsets.host) &&
         are_equal(indices.host, other.indices.host);
}

TransposedPattern::TransposedPattern(const CsrPattern& original) {
  const HostArray<LocalId> positions("transposed positions",
                                     narrow<LocalId>(original.size(), "the number of blocks to transpose"));
  const HostArray<LocalId> indices("columns", original.size());
  const HostArray<Offset> offsets("row offsets", Offset{original.columns} + 2, 0);
  for (const LocalId column : original.indices.host) {
    ++offsets[Offset{column} + 2];
  }
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  for (LocalId row = 0; row < original.rows(); ++row) {
    const Range entries = original.row(row);
    for (Offset k = entries.begin; k < entries.end; ++k) {
      const Offset place = offsets[original.indices.host[k] + 1]++;
      indices[place] = row;
      positions[place] = static_cast<LocalId>(k);
    }
  }
  pattern = {
      .columns = original.rows(), .offsets = Mirrored(offsets.first(offsets.size() - 1)), .indices = Mirrored(indices)};
  sources = Mirrored(positions);
}

template <Scalar T> void gather_transposed(const T* from, BlockShape block, std::span<const LocalId> sources, T* to) {
  if (block == BlockShape{}) {
    for_each_index("partita::gather", sources.size(), KOKKOS_LAMBDA(Offset k) { to[k] = from[sources[k]]; });
    return;
  }
  for_each_index(
      "partita::transpose_blocks", sources.size(), KOKKOS_LAMBDA(Offset k) {
        for (int j = 0; j < block.columns; ++j) {
          for (int i = 0; i < block.rows; ++i) {
            to[(k * block.columns + j) * block.rows + i] =
                from[(Offset{sources[k]} * block.rows + i) * block.columns + j];
          }
        }
      });
}

template <Scalar T> CsrMatrix<T> transposed(const CsrMatrix<T>& matrix) {
  const TransposedPattern flipped(matrix.pattern);
  const Array<T> values("matrix", matrix.values.size());
  gather_transposed(matrix.values.data(), matrix.block, flipped.sources.device.span(), values.data());
  return {.pattern = flipped.pattern,
          .block = {.rows = matrix.block.columns, .columns = matrix.block.rows},
          .values = values};
}

template <Scalar T> CsrMatrix<T> unblocked(const CsrMatrix<T>& matrix) {
  const auto [height, width] = matrix.block;
  if (matrix.block == BlockShape{}) {
    return matrix;
  }
  const CsrPattern& pattern = matrix.pattern;
  const HostArray<T> blocks = matrix.values.on_host();
  const HostArray<Offset> offsets("row offsets", Offset{pattern.rows()} * height + 1);
  const HostArray<LocalId> indices("columns", blocks.size());
  const HostArray<T> values("matrix", blocks.size());
  Offset next = 0;
  offsets[0] = 0;
  for (LocalId row = 0; row < pattern.rows() * height; ++row) {
    const Range entries = pattern.row(row / height);
    for (Offset k = entries.begin; k < entries.end; ++k) {
      for (int j = 0; j < width; ++j, ++next) {
        indices[next] = pattern.indices.host[k] * width + j;
        values[next] = blocks[(k * height + row % height) * width + j];
      }
    }
    offsets[row + 1] = next;
  }
  return {.pattern = {.columns = pattern.columns * width, .offsets = Mirrored(offsets), .indices = Mirrored(indices)},
          .block = {},
          .values = values.on_device()};
}

template <Scalar T> bool is_hermitian(const CsrMatrix<T>& matrix) {
  const CsrPattern& pattern = matrix.pattern;
  const int size = matrix.block.rows;
  if (size != matrix.block.columns || pattern.columns < pattern.rows()) {
    return false;
  }
  const HostArray<T> host_values = matrix.values.on_host();
  const T* const values = host_values.data();
  const LocalId* const columns = pattern.indices.host.data();
  const auto are_mirrored = [&](Offset lower, Offset upper) {
    if (size == 1) {
      return values[lower] == conjugate(values[upper]);
    }
    bool equal = true;
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        equal &= values[(lower * size + i) * size + j] == conjugate(values[(upper * size + j) * size + i]);
      }
    }
    return equal;
  };
  // Walking down the rows meets each column's entries in the order in which its own row lists their mirrors.
  Buffer<Range> unmatched(pattern.rows());
  for (LocalId row = 0; row < pattern.rows(); ++row) {
    const Range entries = pattern.row(row);
    unmatched[row] = {.begin = entries.begin, .end = pattern.seek(row, pattern.rows())};
    Offset k = entries.begin;
    for (; k < entries.end && columns[k] < row; ++k) {
      Range& mirrors = unmatched[columns[k]];
      if (mirrors.size() == 0 || columns[mirrors.begin] != row || !are_mirrored(k, mirrors.begin++)) {
        return false;
      }
    }
    const bool has_diagonal = k < entries.end && columns[k] == row;
    if (has_diagonal && !are_mirrored(k, k)) {
      return false;
    }
    unmatched[row].begin = has_diagonal ? k + 1 : k;
  }
  return std::ranges::all_of(unmatched, [](Range rest) { return rest.size() == 0; });
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template CsrMatrix<T> unblocked(const CsrMatrix<T>&);                                                                \
  template void gather_transposed(const T*, BlockShape, std::span<const LocalId>, T*);                                 \
  template CsrMatrix<T> transposed(const CsrMatrix<T>&);                                                               \
  template bool is_hermitian(const CsrMatrix<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
