#include <partita/sparse/csr_matrix.hpp>

namespace partita {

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

#define PARTITA_INSTANTIATE(T) \
  template CsrMatrix<T> unblocked(const CsrMatrix<T>&); \
  template bool is_hermitian(const CsrMatrix<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
