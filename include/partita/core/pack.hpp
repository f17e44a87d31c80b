#pragma once

#include <partita/core/memory.hpp>
#include <partita/core/types.hpp>

#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#define PARTITA_INLINE KOKKOS_FORCEINLINE_FUNCTION

namespace partita {

#ifdef __AVX512F__
constexpr int simd_bytes = 64;
#elifdef __AVX__
constexpr int simd_bytes = 32;
#else
constexpr int simd_bytes = 16;
#endif

/// How many `R` a SIMD register holds. GPU builds run one value per thread.
template <class R> constexpr int simd_width = on_gpu ? 1 : simd_bytes / static_cast<int>(sizeof(R));

namespace detail {

/// Calls `body(k)` for each constant `k` below `N`, unrolled so that packs stay in registers. A generic `body` is not
/// instantiated for none: a GPU cannot compile an index into an empty `std::array`.
template <std::size_t N> PARTITA_INLINE void unrolled([[maybe_unused]] const auto& body) {
  if constexpr (N > 0) {
#pragma GCC unroll 16
    for (std::size_t k = 0; k != N; ++k) {
      body(k);
    }
  }
}

template <class R, int N> struct Lanes {
  using Type [[gnu::vector_size(N * sizeof(R))]] = R;
};
template <class R> struct Lanes<R, 1> {
  using Type = R;
};

}  // namespace detail

/// `N` numbers that arithmetic acts on at once, held in one of the compiler's vector types. A formula
/// written for packs also runs on GPU threads and in extended range, where `N` is 1. Comparisons give
/// masks for `where`, which combine with `&&`, `||` and `!`.
template <class R, int N> struct Pack {
  using Lane = R;
  using Lanes = detail::Lanes<R, N>::Type;
  using Mask = decltype(Lanes{} < Lanes{});
  static constexpr int width = N;

  Lanes lanes{};

  Pack() = default;
  /// The same value in every lane.
  template <class U>
    requires std::is_arithmetic_v<U>
  PARTITA_INLINE explicit(false) Pack(U value) : lanes(static_cast<R>(value) - Lanes{}) {}

  PARTITA_INLINE static Pack of(Lanes values) {
    Pack pack;
    pack.lanes = values;
    return pack;
  }

  /// The pack whose lane `k` is `lane(k)`.
  PARTITA_INLINE static Pack generate(const auto& lane) { return generate(lane, std::make_integer_sequence<int, N>{}); }

  /// Reads `N` consecutive numbers, converting them to `R`.
  template <class From> PARTITA_INLINE static Pack load(const From* source) {
    if constexpr (N == 1) {
      return *source;
    } else {
      typename detail::Lanes<From, N>::Type values;
      std::memcpy(&values, source, sizeof values);
      return of(__builtin_convertvector(values, Lanes));
    }
  }
  PARTITA_INLINE void store(R* target) const { __builtin_memcpy(target, &lanes, sizeof lanes); }

  PARTITA_INLINE R operator[]([[maybe_unused]] int k) const {
    if constexpr (N == 1) {
      return lanes;
    } else {
      return lanes[k];
    }
  }

  PARTITA_INLINE friend Pack operator-(Pack a) { return of(-a.lanes); }
  PARTITA_INLINE friend Pack operator+(Pack a, Pack b) { return of(a.lanes + b.lanes); }
  PARTITA_INLINE friend Pack operator-(Pack a, Pack b) { return of(a.lanes - b.lanes); }
  PARTITA_INLINE friend Pack operator*(Pack a, Pack b) { return of(a.lanes * b.lanes); }
  PARTITA_INLINE friend Pack operator/(Pack a, Pack b) { return of(a.lanes / b.lanes); }
  PARTITA_INLINE Pack& operator+=(Pack other) { return *this = *this + other; }

  PARTITA_INLINE friend Mask operator==(Pack a, Pack b) { return a.lanes == b.lanes; }
  PARTITA_INLINE friend Mask operator!=(Pack a, Pack b) { return a.lanes != b.lanes; }
  PARTITA_INLINE friend Mask operator<(Pack a, Pack b) { return a.lanes < b.lanes; }
  PARTITA_INLINE friend Mask operator>(Pack a, Pack b) { return a.lanes > b.lanes; }
  PARTITA_INLINE friend Mask operator<=(Pack a, Pack b) { return a.lanes <= b.lanes; }
  PARTITA_INLINE friend Mask operator>=(Pack a, Pack b) { return a.lanes >= b.lanes; }

  /// `mask ? a : b` in each lane.
  PARTITA_INLINE friend Pack where(Mask mask, Pack a, Pack b) { return of(mask ? a.lanes : b.lanes); }

  /// The larger value, or NaN if either is.
  PARTITA_INLINE friend Pack max(Pack a, Pack b) { return where(is_nan(b), b, where(b > a, b, a)); }
  PARTITA_INLINE friend Pack min(Pack a, Pack b) { return where(is_nan(b), b, where(b < a, b, a)); }
  PARTITA_INLINE friend Mask is_nan(Pack a) { return !(a.lanes == Lanes{a.lanes}); }

  /// `a * b + c`, rounded the same way at every width: once, where the processor can.
  PARTITA_INLINE friend Pack multiply_add(Pack a, Pack b, Pack c) {
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA) || defined(__CUDA_ARCH__)
    if constexpr (!std::same_as<R, Wide>) {
      return generate([&](int k) { return std::fma(a[k], b[k], c[k]); });
    }
#endif
    return a * b + c;
  }

private:
  template <int... K> PARTITA_INLINE static Pack generate(const auto& lane, std::integer_sequence<int, K...>) {
    return of(Lanes{static_cast<R>(lane(K))...});
  }
};

template <class R> using Simd = Pack<R, simd_width<R>>;

/// The signed integer as wide as `R`.
template <class R> using BitsOf = std::conditional_t<sizeof(R) == 4, std::int32_t, std::int64_t>;

/// The same bits as lanes of another type.
template <class To, class R, int N> PARTITA_INLINE Pack<To, N> bits_as(Pack<R, N> a) {
  return Pack<To, N>::of(__builtin_bit_cast(typename Pack<To, N>::Lanes, a.lanes));
}

/// The pack whose lane `k` is lane `from[k]` of `a`. It moves 32-bit words, for which all instruction sets have a
/// shuffle, so that a loop computes their indices once.
template <class R, int N> PARTITA_INLINE Pack<R, N> permuted(Pack<R, N> a, Pack<BitsOf<R>, N> from) {
  static_assert(std::endian::native == std::endian::little);
  using Words = detail::Lanes<std::int32_t, N * sizeof(R) / 4>::Type;
  if constexpr (sizeof(R) == 8) {
    from.lanes = (from.lanes << 1) + (from.lanes << 33) + (std::int64_t{1} << 32);
  }
  const auto words = __builtin_bit_cast(Words, a.lanes);
#ifdef __clang__
  const Words moved = __builtin_shufflevector(words, __builtin_bit_cast(Words, from.lanes));
#else
  const Words moved = __builtin_shuffle(words, __builtin_bit_cast(Words, from.lanes));
#endif
  return Pack<R, N>::of(__builtin_bit_cast(typename Pack<R, N>::Lanes, moved));
}

/// The pack whose lane `k` is lane `Index{}(k)` of `a` followed by `b`.
template <class R, int N, class Index> PARTITA_INLINE Pack<R, N> shuffled(Pack<R, N> a, Pack<R, N> b, Index) {
  if constexpr (N == 1) {
    return Index{}(0) == 0 ? a : b;
  } else {
    return [&]<int... K>(std::integer_sequence<int, K...>) {
      return Pack<R, N>::of(__builtin_shufflevector(a.lanes, b.lanes, Index{}(K)...));
    }(std::make_integer_sequence<int, N>{});
  }
}

/// Folds a pack's lanes into one with `combine`, which takes two packs of any width.
template <class R, int N> PARTITA_INLINE R fold_lanes(Pack<R, N> a, const auto& combine) {
  if constexpr (N == 1) {
    return a.lanes;
  } else {
    using Half = Pack<R, N / 2>;
    const Half low = Half::generate([&](int k) { return a[k]; });
    const Half high = Half::generate([&](int k) { return a[k + N / 2]; });
    return fold_lanes(combine(low, high), combine);
  }
}

template <class R, int N> PARTITA_INLINE R sum_of_lanes(Pack<R, N> a) {
  return fold_lanes(a, [](auto low, auto high) { return low + high; });
}

template <class R, int N> PARTITA_INLINE R max_of_lanes(Pack<R, N> a) {
  return fold_lanes(a, [](auto low, auto high) { return max(low, high); });
}

}  // namespace partita
