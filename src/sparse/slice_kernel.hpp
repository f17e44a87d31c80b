#pragma once

#include "sliced_matrix.hpp"

#include <partita/core/complex_pack.hpp>

#include <array>

// The product of one slice. On the host a call takes all lanes; on a GPU each thread takes one.

namespace partita::detail {

/// The nodes `first`, `first + 1`, ...
struct Consecutive {
  Offset first;

  PARTITA_INLINE Offset node(int lane) const { return first + lane; }
};

/// The nodes `base + list[lane]`.
template <class Index> struct Listed {
  const LocalId* words;
  Offset start;
  Offset base;

  PARTITA_INLINE Offset node(int lane) const {
    if constexpr (std::same_as<Index, LocalId>) {
      return base + words[start + lane];
    } else {
      return base + reinterpret_cast<const NarrowIndex*>(words)[start + lane];
    }
  }
};

/// The packs whose lane `k`, counted through all of them, is lane `From{}(k)` of `packs`.
template <class V, std::size_t B, class From>
PARTITA_INLINE std::array<V, B> rearranged(const std::array<V, B>& packs, From) {
  constexpr int n = V::width;
  const auto one = [&]<int P> {
    const V two = shuffled(packs[0], packs[1], [](int k) { return From{}(P * n + k) % (2 * n); });
    return shuffled(two, packs[B - 1], [](int k) { return From{}(P * n + k) < 2 * n ? k : From{}(P * n + k) - n; });
  };
  return [&]<int... P>(std::integer_sequence<int, P...>) {
    return std::array{one.template operator()<P>()...};
  }(std::make_integer_sequence<int, B>{});
}

/// One pack for each of the nodes' `B` components.
template <class V, int B, class Nodes, class T> PARTITA_INLINE std::array<V, B> gather(const T* values, Nodes nodes) {
  constexpr bool is_run = std::same_as<Nodes, Consecutive>;
  std::array<V, B> packs;
#pragma GCC unroll 3
  for (int c = 0; c < B; ++c) {
    packs[c] = is_run ? V::load(values + nodes.node(0) * B + Offset{c} * V::width)
                      : V::generate([&](int lane) { return values[nodes.node(lane) * B + c]; });
  }
  if constexpr (is_run && B > 1) {
    return rearranged(packs, [](int k) { return k % V::width * B + k / V::width; });
  }
  return packs;
}

/// The packs of `B` components in the order of memory.
template <class V, std::size_t B> PARTITA_INLINE std::array<V, B> interleaved(const std::array<V, B>& packs) {
  if constexpr (B > 1) {
    return rearranged(packs, [](int k) { return k % int{B} * V::width + k / int{B}; });
  }
  return packs;
}

/// Adds consecutive packs from any position on, by aligned stores. Neighbouring diagonals overlap, and a load that
/// straddles earlier stores has to wait for them to retire, which halves the speed of a triangle.
template <class V, class T> class AlignedAdder {
public:
  PARTITA_INLINE AlignedAdder(T* values, Offset first)
      : shift_(static_cast<Index>(first & (V::width - 1))), next_(values + first - shift_),
        from_(Indices::generate([](int lane) { return lane; }) - shift_) {}

  PARTITA_INLINE void add(V pack) {
    if constexpr (V::width > 1) {
      const V rotated = permuted(pack, Indices::of(from_.lanes & (V::width - 1)));
      pack = where(from_ >= 0, rotated, std::exchange(carried_, rotated));
    }
    (V::load(next_) + pack).store(next_);
    next_ += V::width;
  }

  PARTITA_INLINE void finish() {
    if (shift_ != 0) {
      add(V());
    }
  }

private:
  using Index = BitsOf<Real<T>>;
  using Indices = Pack<Index, V::width>;

  Index shift_;
  T* next_;
  Indices from_;
  V carried_{};
};

/// Stores the first `count` lanes, or with `Add` adds them. Lanes that add may share a node.
template <bool Add, class V, std::size_t B, class Nodes, class T>
PARTITA_INLINE void scatter(T* values, Nodes nodes, const std::array<V, B>& packs, int count = V::width) {
  if constexpr (std::same_as<Nodes, Consecutive> && Add) {
    AlignedAdder<V, T> adder(values, nodes.first * Offset{B});
#pragma GCC unroll 3
    for (const V& pack : interleaved(packs)) {
      adder.add(pack);
    }
    adder.finish();
  } else if constexpr (std::same_as<Nodes, Consecutive>) {
#pragma GCC unroll 3
    for (T* target = values + nodes.first * Offset{B}; const V& pack : interleaved(packs)) {
      pack.store(std::exchange(target, target + V::width));
    }
  } else {
    std::array<Offset, V::width> firsts;  // Read ahead, since a store might change an index for all the compiler knows.
#pragma GCC unroll 16
    for (int lane = 0; lane < V::width; ++lane) {
      firsts[lane] = nodes.node(lane) * Offset{B};
    }
#pragma GCC unroll 16
    for (int lane = 0; lane < count; ++lane) {
      T* const target = values + firsts[lane];
      for (std::size_t c = 0; c < B; ++c) {
        target[c] = Add ? target[c] + packs[c][lane] : packs[c][lane];
      }
    }
  }
}

/// `H` by `W` blocks of `T`, `N` lanes at a time, in slices `Height` lanes high.
template <class T, int H, int W, int N, int Height, bool Triangle> struct SliceKernel {
  using R = Real<T>;
  using P = Pack<R, N>;
  using V = PackOf<T, N>;
  static constexpr int reals_per_entry = Height * (is_complex<T> ? 2 : 1);
  static constexpr int reals_per_step = reals_per_entry * H * W;

  PARTITA_INLINE static V entry(const R* step, int i, int j) {
    const R* const at = step + Offset{i * W + j} * reals_per_entry;
    if constexpr (is_complex<T>) {
      return {P::load(at), P::load(at + Height)};
    } else {
      return P::load(at);
    }
  }

  /// Returns each lane's share of `dot(x, A x)`, if the product wants it.
  template <class Rows, class ColumnsAt>
  PARTITA_INLINE static P multiply(const Product<T>& product, const R* values, const Slice& slice, Rows rows,
                                   int row_count, ColumnsAt columns_at) {
    std::array<V, H> sums{};
    const std::array<V, H> scaled_x = scaled_input(product, rows);
    for (LocalId k = 0; k < slice.steps; ++k) {
      const R* const step = values + Offset{k} * reals_per_step;
      prefetch<1>(step);
      const auto columns = columns_at(k);
      const std::array<V, W> mirrored = add_step(step, gather<V, W>(product.x, columns), scaled_x, sums);
      if constexpr (Triangle) {
        scatter<true>(product.y, columns, mirrored);
      }
    }
    return store(product, rows, row_count, sums);
  }

  /// The same for `Count` slices of a triangle that follow each other on the same diagonals. They share the cost of
  /// aligning each diagonal's additions.
  template <int Count>
  PARTITA_INLINE static P multiply_stack(const Product<T>& product, const R* values, const Slice& top,
                                         const LocalId* diagonals) {
    const auto rows = [&](int slice, LocalId diagonal = 0) {
      return Consecutive{Offset{top.base} + slice * N + diagonal};
    };
    std::array<std::array<V, H>, Count> sums{};
    std::array<std::array<V, H>, Count> scaled_x;
    unrolled<Count>([&](int slice) { scaled_x[slice] = scaled_input(product, rows(slice)); });
    for (Offset k = 0; k < top.steps; ++k) {
      prefetch<Count>(values + k * Count * reals_per_step);
      const LocalId diagonal = diagonals[k];
      AlignedAdder<V, T> adder(product.y, rows(0, diagonal).first * W);
      unrolled<Count>([&](int slice) {
        const R* const step = values + (Offset{slice} * top.steps + k) * reals_per_step;
        const auto xs = gather<V, W>(product.x, rows(slice, diagonal));
        const auto mirrored = interleaved(add_step(step, xs, scaled_x[slice], sums[slice]));
        unrolled<W>([&](int j) { adder.add(mirrored[j]); });
      });
      adder.finish();
    }
    P dot;
    unrolled<Count>([&](int slice) { dot += store(product, rows(slice), N, sums[slice]); });
    return dot;
  }

private:
  template <int Steps> PARTITA_INLINE static void prefetch([[maybe_unused]] const R* step) {
    if constexpr (!on_gpu) {
      constexpr std::size_t line = 64;
#pragma GCC unroll 16
      for (std::size_t byte = 0; byte < Steps * reals_per_step * sizeof(R); byte += line) {
        __builtin_prefetch(reinterpret_cast<const char*>(step) + byte + (Steps == 1 ? 2048 : 4096));
      }
    }
  }

  /// What the mirrored entries multiply.
  template <class Rows> PARTITA_INLINE static std::array<V, H> scaled_input(const Product<T>& product, Rows rows) {
    std::array<V, H> xs{};
    if constexpr (Triangle) {
      xs = gather<V, H>(product.x, rows);
      unrolled<H>([&](int i) { xs[i] = V(product.alpha) * xs[i]; });
    }
    return xs;
  }

  /// Adds a step's blocks times `xs` to `sums`. In a triangle, returns their mirror images times `scaled_x`.
  PARTITA_INLINE static std::array<V, W> add_step(const R* step, const std::array<V, W>& xs,
                                                  const std::array<V, H>& scaled_x, std::array<V, H>& sums) {
    const auto is_stored = bits_as<BitsOf<R>>(P::load(step)) != std::bit_cast<BitsOf<R>>(padding<R>);
    std::array<V, W> mirrored{};
#pragma GCC unroll 6
    for (int j = 0; j < W; ++j) {
      const V x = where(is_stored, xs[j], V());
#pragma GCC unroll 6
      for (int i = 0; i < H; ++i) {
        sums[i] = multiply_add(entry(step, i, j), x, sums[i]);
        if constexpr (Triangle) {
          mirrored[j] = multiply_add(conj(entry(step, i, j)), scaled_x[i], mirrored[j]);
        }
      }
      mirrored[j] = where(is_stored, mirrored[j], V());
    }
    return mirrored;
  }

  template <class Rows>
  PARTITA_INLINE static P store(const Product<T>& product, Rows rows, int row_count, std::array<V, H> sums) {
    const auto xs = product.x_at_rows != nullptr ? gather<V, H>(product.x_at_rows, rows) : std::array<V, H>{};
    const auto ys = !Triangle && product.beta != T{} ? gather<V, H>(product.y, rows) : std::array<V, H>{};
    P dot;
#pragma GCC unroll 3
    for (int i = 0; i < H; ++i) {
      dot += real(conj(xs[i]) * sums[i]);
      const V old = Triangle || product.beta == T{1} ? ys[i] : V(product.beta) * ys[i];
      // The last addition makes every zero positive; its sign would depend on the padding.
      sums[i] = multiply_add(V(product.alpha), sums[i], old) + V();
    }
    scatter<Triangle>(product.y, rows, sums, row_count);
    return dot;
  }
};

/// Multiplies the `N` lanes of `slice` from `lane` on.
template <class T, int H, int W, int N, bool Triangle>
PARTITA_INLINE Pack<Real<T>, N> multiply_slice(const Product<T>& product, const Real<T>* all_values,
                                               const LocalId* all_indices, const Slice slice, int lane) {
  constexpr int height = slice_height<T>;
  using Kernel = SliceKernel<T, H, W, N, height, Triangle>;
  const Real<T>* const values = all_values + slice.first_block * (Kernel::reals_per_step / height) + lane;
  const LocalId* const indices = all_indices + slice.first_index;
  const Listed<LocalId> rows{.words = indices, .start = lane, .base = 0};
  const int row_count = on_gpu ? 1 : slice.rows;
  const auto listed = [&]<class Index>(Index /*type*/, int lanes) {
    return [=](LocalId step) {
      return Listed<Index>{.words = indices + lanes, .start = Offset{step} * lanes + lane, .base = slice.base};
    };
  };
  switch (slice.kind) {
    case Slice::Kind::runs: {
      const Offset first = slice.base + lane;
      return Kernel::multiply(product, values, slice, Consecutive{first}, N,
                              [=](LocalId step) { return Consecutive{first + indices[step]}; });
    }
    case Slice::Kind::narrow:
      return Kernel::multiply(product, values, slice, rows, row_count, listed(std::uint16_t{}, height));
    case Slice::Kind::wide: return Kernel::multiply(product, values, slice, rows, row_count, listed(LocalId{}, height));
    case Slice::Kind::single: break;
  }
  const auto dot =
      SliceKernel<T, H, W, 1, 1, Triangle>::multiply(product, values, slice, rows, 1, listed(LocalId{}, 1));
  return Pack<Real<T>, N>::generate([&](int k) { return k == 0 ? dot[0] : 0; });
}

}  // namespace partita::detail
