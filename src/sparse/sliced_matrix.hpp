#pragma once

#include "slice_layout.hpp"

#include <partita/core/pack.hpp>

#include <numeric>

namespace partita::detail {

/// A GPU takes a warp's worth of rows.
template <class T> constexpr int slice_height = on_gpu ? 32 : simd_width<Real<T>>;

/// Marks a block as padding in its first real; stored zeros become positive. Kernels then pass over
/// it, so that an infinite `x` there does not turn into NaN.
template <class R> inline constexpr R padding = -R{0};

/// `y = alpha A x + beta y`
template <class T> struct Product {
  T alpha;
  const T* x;
  T beta;
  T* y;
  /// If not null, host products also return the real part of the dot of this with `A x`.
  const T* x_at_rows = nullptr;
};

/// The largest blocks with a kernel that the given ones can be cut into.
template <class T> constexpr BlockShape kernel_block(BlockShape block) {
  const int common = is_complex<T> ? 1 : std::gcd(block.rows, block.columns);
  const int size = common % 3 == 0 ? 3 : common % 2 == 0 ? 2 : 1;
  return {.rows = size, .columns = size};
}

/// Applies `MACRO` to each scalar type of a tuned copy, with each that it can be made from.
#define PARTITA_FOR_EACH_TUNING(MACRO)                                                                                 \
  PARTITA_TUNINGS_OF(MACRO, float, double) PARTITA_TUNINGS_OF(MACRO, std::complex<float>, std::complex<double>)
#define PARTITA_TUNINGS_OF(MACRO, Single, Double) MACRO(Single, Single) MACRO(Double, Double) MACRO(Single, Double)

/// Some of a matrix's entries, stored by a `SliceLayout`. A triangle stands for itself plus its
/// conjugate transpose, and so holds half of each diagonal block.
template <Scalar T> class SlicedMatrix {
public:
  /// The values are not set.
  SlicedMatrix(const CsrPattern& pattern, BlockShape block, const Selection& selection, std::span<const LocalId> cuts);

  const SliceLayout& layout() const { return layout_; }
  /// Takes `factor` times the values of a matrix of that pattern.
  template <Scalar From> void fill(const CsrMatrix<From>& matrix, double factor);
  double multiply(const Product<T>& product) const;

private:
  BlockShape block_;
  SliceLayout layout_;
  Array<Real<T>> values_;
};

}  // namespace partita::detail
