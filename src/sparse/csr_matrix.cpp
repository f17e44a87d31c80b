#include <partita/sparse/csr_matrix.hpp>

#include <partita/core/error.hpp>

#include <partita/core/jagged.hpp>
#include <partita/core/pack.hpp>

#include <atomic>
#include <numeric>

namespace partita {

Offset CsrPattern::longest_row() const {
  return std::ranges::fold_left(std::views::iota(0, rows()), Offset{0},
                                [&](Offset longest, LocalId i) { return std::max(longest, row(i).size()); });
}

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
  const int parts = thread_count(original.size(), original.columns);
  Buffer<Offset> offsets = counting_sort(
      original.columns, parts, [](Offset) {},
      [&](int part, const auto& emit) {
        const Range rows = even_share(original.rows(), parts, part);
        for (auto row = static_cast<LocalId>(rows.begin); row < rows.end; ++row) {
          const Range entries = original.row(row);
          for (Offset k = entries.begin; k < entries.end; ++k) {
            emit(original.indices.host[k], [&](Offset place) {
              indices[place] = row;
              positions[place] = static_cast<LocalId>(k);
            });
          }
        }
      });
  pattern = {.columns = original.rows(),
             .offsets = Mirrored(HostArray<Offset>(std::move(offsets))),
             .indices = Mirrored(indices)};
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

template <Scalar T> CsrMatrix<T> in_blocks_of(BlockShape shape, const CsrMatrix<T>& matrix) {
  if (matrix.block == shape) {
    return matrix;
  }
  const CsrPattern& pattern = matrix.pattern;
  const int down = matrix.block.rows / shape.rows;
  const int across = matrix.block.columns / shape.columns;
  const HostArray<T> blocks = matrix.values.on_host();
  const HostArray<Offset> offsets("row offsets", Offset{pattern.rows()} * down + 1);
  const HostArray<LocalId> indices("columns", pattern.size() * down * across);
  const HostArray<T> values("matrix", blocks.size());
  std::vector<int> sources;  // Within a band of the old block, for each entry of the new ones.
  for (int k = 0; k < across * shape.size(); ++k) {
    sources.push_back(k % shape.size() / shape.columns * matrix.block.columns + k / shape.size() * shape.columns +
                      k % shape.columns);
  }
  offsets[0] = 0;
  for_each_range("partita::cut_blocks", pattern.rows() * down, [&](Range rows) {
    for (auto row = static_cast<LocalId>(rows.begin); row < rows.end; ++row) {
      const Range entries = pattern.row(row / down);
      Offset next = (entries.begin * down + row % down * entries.size()) * across;
      for (Offset k = entries.begin; k < entries.end; ++k, next += across) {
        const T* const band = &blocks[(k * down + row % down) * std::ssize(sources)];
        std::ranges::transform(sources, &values[next * shape.size()], [band](int source) { return band[source]; });
        std::iota(&indices[next], &indices[next] + across, pattern.indices.host[k] * across);
      }
      offsets[row + 1] = next;
    }
  });
  return {.pattern = {.columns = pattern.columns * across, .offsets = Mirrored(offsets), .indices = Mirrored(indices)},
          .block = shape,
          .values = values.on_device()};
}

template <Scalar T> bool is_hermitian(const CsrMatrix<T>& matrix) {
  const CsrPattern& pattern = matrix.pattern;
  if (matrix.block.rows != matrix.block.columns || pattern.columns < pattern.rows()) {
    return false;
  }
  const HostArray<T> values = matrix.values.on_host();
  // An entry's digest and that of its mirror cancel.
  const auto digest = [](std::uint64_t i, std::uint64_t j, T entry) {
    const auto bits = [](Real<T> part) { return static_cast<std::uint64_t>(std::bit_cast<BitsOf<Real<T>>>(part + 0)); };
    const T lower = i < j ? conjugate(entry) : entry;
    const std::uint64_t place = (std::min(i, j) << 32U | std::max(i, j)) * scramble(0);
    const std::uint64_t hash =
        scramble((is_complex<T> ? scramble(place ^ bits(std::imag(lower))) : place) ^ bits(std::real(lower)));
    return i < j ? -hash : i > j || std::imag(entry) != 0 ? hash : 0;
  };
  std::atomic<std::uint64_t> total = 0;
  const auto sweep = [&](auto size) {
    for_each_range("partita::is_hermitian", pattern.rows(), [&](Range rows) {
      std::uint64_t sum = 0;
      for (auto row = static_cast<LocalId>(rows.begin); row < rows.end; ++row) {
        for (Offset k = pattern.row(row).begin, end = pattern.seek(row, pattern.rows()); k < end; ++k) {
          for (int within = 0; within < size * size; ++within) {
            sum += digest(row * size + within / size, pattern.indices.host[k] * size + within % size,
                          values[k * size * size + within]);
          }
        }
      }
      total += sum;
    });
  };
  const int size = matrix.block.rows;
  size == 1   ? sweep(std::integral_constant<int, 1>{})
  : size == 3 ? sweep(std::integral_constant<int, 3>{})
              : sweep(size);
  return total == 0;
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template CsrMatrix<T> in_blocks_of(BlockShape, const CsrMatrix<T>&);                                                 \
  template void gather_transposed(const T*, BlockShape, std::span<const LocalId>, T*);                                 \
  template CsrMatrix<T> transposed(const CsrMatrix<T>&);                                                               \
  template bool is_hermitian(const CsrMatrix<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
