#pragma once

#include "slice_layout.hpp"

#include <partita/core/pack.hpp>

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

/// Whether there are kernels for these blocks. Others are split into single entries.
template <class T> constexpr bool has_block_kernel(BlockShape block) {
  return block.rows == block.columns && block.rows <= (is_complex<T> ? 1 : 3);
}

/// Some of a matrix's entries, stored by a `SliceLayout`. A triangle stands for itself plus its
/// conjugate transpose, and so holds half of each diagonal block.
template <Scalar T> class SlicedMatrix {
public:
  SlicedMatrix(const CsrMatrix<T>& matrix, const Selection& selection, std::span<const LocalId> cuts);

  const SliceLayout& layout() const { return layout_; }
  /// Takes new values from a matrix of the same pattern.
  void refill(const CsrMatrix<T>& matrix);
  double multiply(const Product<T>& product) const;

private:
  BlockShape block_;
  SliceLayout layout_;
  Array<Real<T>> values_;
};

}  // namespace partita::detail
