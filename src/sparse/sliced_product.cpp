#include "slice_kernel.hpp"

#include <numeric>

namespace partita::detail {
namespace {

/// Whether two slices of a window, and so all between, are runs on the same diagonals with no rows left out.
bool are_stacked(const Slice& first, const Slice& last, LocalId rows_apart) {
  return first.kind == Slice::Kind::runs && last.kind == first.kind && last.first_index == first.first_index &&
         last.base == first.base + rows_apart;
}

/// A triangle scatters only to rows of its own window or earlier ones, so each window can start its
/// rows just before it needs them.
template <class T, int B, bool Triangle>
[[gnu::flatten]] double multiply_part(const SliceLayout& layout, const Real<T>* values, const Product<T> product,
                                      Range rows) {
  const Slice* const slices = layout.slices.data();
  const LocalId* const indices = layout.indices.data();
  constexpr int height = slice_height<T>;
  constexpr int stack = 4;  // The sums of more would not stay in registers.
  using Kernel = SliceKernel<T, B, B, height, height, Triangle>;
  Pack<Real<T>, height> dot;
  for (Offset first = rows.begin; first < rows.end; first += window_rows) {
    if (Triangle && product.beta != T{1}) {
      for (T& y : std::span(product.y + first * B, product.y + std::min(first + window_rows, rows.end) * B)) {
        y = product.beta == T{} ? T{} : times(product.beta, y);
      }
    }
    const Offset window = first / window_rows;
    for (Offset k = layout.window_starts[window], end = layout.window_starts[window + 1]; k < end; ++k) {
      const Slice slice = slices[k];
      if (Triangle && B == 1 && k + stack <= end && are_stacked(slice, slices[k + stack - 1], (stack - 1) * height)) {
        dot += Kernel::template multiply_stack<stack>(product,
                                                      values + slice.first_block * (Kernel::reals_per_step / height),
                                                      slice, indices + slice.first_index);
        k += stack - 1;
      } else {
        dot += multiply_slice<T, B, B, height, Triangle>(product, values, indices, slice, 0);
      }
    }
  }
  return sum_of_lanes(dot) * (Triangle ? 2 : 1);
}

template <class T, int B>
double multiply_blocks(const SliceLayout& layout, const Real<T>* values, const Product<T>& product) {
  if constexpr (on_gpu) {
    const Slice* const slices = layout.slices.data();
    const LocalId* const indices = layout.indices.data();
    for_each_index(
        "partita::multiply", layout.sources.size(), KOKKOS_LAMBDA(Offset k) {
          const Slice slice = slices[k / slice_height<T>];
          if (const auto lane = static_cast<int>(k % slice_height<T>); lane < slice.rows) {
            multiply_slice<T, B, B, 1, false>(product, values, indices, slice, lane);
          }
        });
    return 0;
  } else {
    const int parts = static_cast<int>(layout.part_cuts.size()) - 1;
    double first_dot = 0;
    std::vector<double> other_dots(parts - 1);
    for_each_part("partita::multiply", parts, [&](int part) {
      const Range rows{.begin = layout.part_cuts[part], .end = layout.part_cuts[part + 1]};
      (part == 0 ? first_dot : other_dots[part - 1]) = layout.is_triangle
                                                           ? multiply_part<T, B, true>(layout, values, product, rows)
                                                           : multiply_part<T, B, false>(layout, values, product, rows);
    });
    return std::accumulate(other_dots.begin(), other_dots.end(), first_dot);
  }
}

}  // namespace

template <Scalar T> double SlicedMatrix<T>::multiply(const Product<T>& product) const {
  if (layout_.slices.empty()) {
    return 0;
  }
  if constexpr (!is_complex<T>) {
    if (block_.rows == 2) {
      return multiply_blocks<T, 2>(layout_, values_.data(), product);
    }
    if (block_.rows == 3) {
      return multiply_blocks<T, 3>(layout_, values_.data(), product);
    }
  }
  return multiply_blocks<T, 1>(layout_, values_.data(), product);
}

#define PARTITA_INSTANTIATE(T) template double SlicedMatrix<T>::multiply(const Product<T>&) const;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
