#pragma once

#include <partita/core/exact_sum.hpp>
#include <partita/core/pack.hpp>

#include <array>
#include <vector>

namespace partita {

/// `N` values, each added up over all entries.
template <class V, std::size_t N> struct Sums {
  std::array<V, N> values{};

  Sums() = default;
  template <std::convertible_to<V>... Vs>
    requires(sizeof...(Vs) == N)
  PARTITA_INLINE explicit Sums(Vs... terms) : values{V(terms)...} {}
  PARTITA_INLINE V operator[](std::size_t k) const { return values[k]; }
};
template <class V, class... Vs> Sums(V, Vs...) -> Sums<V, 1 + sizeof...(Vs)>;

/// `N` values, each maximized over all entries: minus infinity if there are none, NaN if any is.
/// For a minimum, negate the term and the result.
template <class V, std::size_t N> struct Maxima {
  std::array<V, N> values{};

  Maxima() = default;
  template <std::convertible_to<V>... Vs>
    requires(sizeof...(Vs) == N)
  PARTITA_INLINE explicit Maxima(Vs... terms) : values{V(terms)...} {}
  PARTITA_INLINE V operator[](std::size_t k) const { return values[k]; }
};
template <class V, class... Vs> Maxima(V, Vs...) -> Maxima<V, 1 + sizeof...(Vs)>;

/// Terms of both kinds, gathered in one pass.
template <class S, class M> struct SumsAndMaxima {
  S sums;
  M maxima;
};
template <class S, class M> SumsAndMaxima(S, M) -> SumsAndMaxima<S, M>;

/// One rank's sums. In reproducible mode `exact` holds them, and otherwise `rounded`.
template <std::size_t N> struct LocalSums {
  std::array<Wide, N> rounded{};
  std::vector<ExactSum> exact;
};

/// One rank's maxima.
template <std::size_t N> using LocalMaxima = Maxima<Wide, N>;

}  // namespace partita
