#pragma once

#include "local_factor.hpp"

#include <partita/core/complex_pack.hpp>
#include <partita/sparse/csr_matrix.hpp>

namespace partita::detail {

/// A dense sum of multiples of a matrix's rows (Gustavson, 1978). The lanes of `V` are the rows of one
/// block of the result, so small dense blocks multiply at SIMD speed.
template <class T, class V> class RowAccumulator {
public:
  RowAccumulator(LocalId columns, BlockShape block)
      : block_(block), sums_(Offset{columns} * block.columns, V()), marks_(columns, Mark::unseen),
        touched_(Offset{columns} + 1) {}

  /// For each `k`, adds `factors(k)` times the matrix's row `rows[k]`. `factors(k)` points to one `V` per row of
  /// a block. With `Tracks`, the columns go into `touched()`.
  template <bool Tracks> void add(const auto& factors, const LocalFactor<T>& matrix, std::span<const LocalId> rows) {
    const auto with_shape = [&]<int Height, int Width> {
      if (Height != 0 && block_ != BlockShape{.rows = Height, .columns = Width}) {
        return false;
      }
      add_rows<Tracks, Height, Width>(factors, matrix, rows);
      return true;
    };
    // Scalar problems have kernels of their own, and so has elasticity with its six rigid-body modes.
    if constexpr (V::width == 1) {
      with_shape.template operator()<1, 1>() || with_shape.template operator()<0, 0>();
    } else {
      with_shape.template operator()<3, 3>() || with_shape.template operator()<3, 6>() ||
          with_shape.template operator()<6, 6>() || with_shape.template operator()<0, 0>();
    }
  }

  std::span<LocalId> touched() { return {touched_.data(), count_}; }
  const V* sums_at(LocalId column) const { return &sums_[Offset{column} * block_.columns]; }

  /// Returns to zero, given all columns that were added to.
  void clear(std::span<const LocalId> columns) {
    for (const LocalId column : columns) {
      if (block_.columns == 1) {
        sums_[column] = V();
      } else {
        std::fill_n(&sums_[Offset{column} * block_.columns], block_.columns, V());
      }
      marks_[column] = Mark::unseen;
    }
    count_ = 0;
  }

private:
  enum class Mark : std::uint8_t { seen, unseen };

  template <bool Tracks, int Height, int Width>
  [[gnu::noinline, gnu::flatten]] void add_rows(const auto& factors, const LocalFactor<T>& matrix,
                                                std::span<const LocalId> rows) {
    const Offset row_count = std::ssize(rows);
    const int height = Height != 0 ? Height : block_.rows;
    const int width = Width != 0 ? Width : block_.columns;
    V* __restrict const sums = sums_.data();
    Mark* __restrict const marks = marks_.data();
    LocalId* __restrict next = touched_.data() + count_;
    for (Offset k = 0; k < row_count; ++k) {
      matrix.prefetch(rows[std::min(k + 8, row_count - 1)]);
      const V* const given = factors(k);
      std::array<V, Height> copies;  // In registers, where the shape is fixed.
      std::copy_n(given, Height, copies.begin());
      const V* const left = Height != 0 ? copies.data() : given;
      const FactorRow<T> right = matrix.row(rows[k]);
      for (const T* block = right.values; const LocalId column : right.columns) {
        if constexpr (Tracks) {
          if (marks[column] == Mark::unseen) [[unlikely]] {
            marks[column] = Mark::seen;
            *next++ = column;
          }
        }
#pragma GCC unroll 6
        for (int j = 0; j < width; ++j) {
          V sum = sums[Offset{column} * width + j];
#pragma GCC unroll 6
          for (int i = 0; i < height; ++i) {
            sum = multiply_add(left[i], V(block[i * width + j]), sum);
          }
          sums[Offset{column} * width + j] = sum;
        }
        block += height * width;
      }
    }
    count_ = next - touched_.data();
  }

  BlockShape block_;
  Buffer<V> sums_;
  Buffer<Mark> marks_;
  Buffer<LocalId> touched_;
  std::size_t count_ = 0;
};

}  // namespace partita::detail
