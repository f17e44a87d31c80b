#pragma once

#include <partita/core/pack_math.hpp>
#include <partita/core/terms.hpp>

namespace partita::detail {

/// `S` running sums and `M` running maxima: the one form in which kernels see every measure's terms.
template <class V, std::size_t S, std::size_t M> struct Tally {
  static constexpr std::size_t sum_count = S;
  static constexpr std::size_t max_count = M;

  std::array<V, S> sums{};
  std::array<V, M> maxima{};

  PARTITA_INLINE static Tally identity() {
    Tally empty;
    unrolled<M>([&](auto k) { empty.maxima[k] = -infinity; });
    return empty;
  }

  PARTITA_INLINE void add(const Tally& other) {
    unrolled<S>([&](auto k) { sums[k] += other.sums[k]; });
    unrolled<M>([&](auto k) { maxima[k] = max(maxima[k], other.maxima[k]); });
  }

  /// Folds the lanes into one, of type `R`.
  template <class R> PARTITA_INLINE Tally<Pack<R, 1>, S, M> folded() const {
    Tally<Pack<R, 1>, S, M> result;
    unrolled<S>([&](auto k) { result.sums[k] = sum_of_lanes(sums[k]); });
    unrolled<M>([&](auto k) { result.maxima[k] = max_of_lanes(maxima[k]); });
    return result;
  }
};

template <class V, std::size_t S> PARTITA_INLINE Tally<V, S, 0> tally(const Sums<V, S>& terms) {
  return {.sums = terms.values};
}
template <class V, std::size_t M> PARTITA_INLINE Tally<V, 0, M> tally(const Maxima<V, M>& terms) {
  return {.maxima = terms.values};
}
template <class V, std::size_t S, std::size_t M>
PARTITA_INLINE Tally<V, S, M> tally(const SumsAndMaxima<Sums<V, S>, Maxima<V, M>>& terms) {
  return {.sums = terms.sums.values, .maxima = terms.maxima.values};
}

/// The terms of the `N` entries from `i` on, computed in type `R`.
template <class R, int N, class Measure, class... T>
PARTITA_INLINE auto terms_at(const Measure& measure, Offset i, const T*... data) {
  return tally(measure.term(PackOf<T, N, R>::load(data + i)...));
}

template <class Measure, class... T>
using WideTally = decltype(terms_at<Wide, 1>(std::declval<Measure>(), 0, std::declval<const T*>()...));

/// Whether a result may have lost its value to overflow or underflow.
inline bool is_suspect(Wide value) { return std::fabs(value) < tiny_sum || !std::isfinite(value); }

template <class V, std::size_t S, std::size_t M> bool is_suspect(const Tally<V, S, M>& total) {
  const auto suspect = [](V value) { return is_suspect(value[0]); };
  return std::ranges::any_of(total.sums, suspect) || std::ranges::any_of(total.maxima, suspect);
}

/// Where the sums are the parts of one complex number, one of them may well be zero.
template <class Measure, class Total> bool is_suspect(const Measure& /*measure*/, const Total& total) {
  if constexpr (Total::sum_count == 2 && requires { typename Measure::SumsAreParts; }) {
    return is_suspect(std::fabs(total.sums[0][0]) + std::fabs(total.sums[1][0]));
  } else {
    return is_suspect(total);
  }
}

/// Counts the inputs so large or small that formulas on them can overflow or underflow.
struct Extremes {
  template <RealPack P> PARTITA_INLINE static P count(P x) {
    const P size = abs(x);
    return where(size < tiny_sum, size, where(size > 1 / tiny_sum, where(size < infinity, P(1), P(0)), P(0)));
  }
  template <class P> PARTITA_INLINE static P count(ComplexPack<P> x) { return count(x.re) + count(x.im); }

  /// Positive if there are any.
  PARTITA_INLINE auto term(auto... inputs) const { return Sums{(count(inputs) + ...)}; }
};

template <class Measure>
concept FindsOwnExtremes = requires(const Measure& measure) { measure.extremes(); };

template <class Measure> PARTITA_INLINE auto extremes_of(const Measure& measure) {
  if constexpr (FindsOwnExtremes<Measure>) {
    return measure.extremes();
  } else {
    return Extremes{};
  }
}

template <class Measure, class... T>
inline constexpr bool can_be_extreme = FindsOwnExtremes<Measure> || (std::same_as<Real<T>, double> || ...);

}  // namespace partita::detail
