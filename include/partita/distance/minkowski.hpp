#pragma once

#include <partita/vector/measures.hpp>

// The metrics that are a norm of `x - y`, real or complex, with their weighted forms.

namespace partita {

namespace detail {

/// Applies a norm's terms to `x - y`.
template <class Norm> struct OfDifference {
  Norm norm{};

  template <class V, class... W> PARTITA_INLINE auto term(V x, V y, W... weight) const {
    return norm.term(x - y, weight...);
  }
  auto finish(auto total) const { return norm.finish(total); }
};

/// A metric whose `term` also gets an entry of a real vector. It refers to that vector.
template <class Metric, std::floating_point W> struct WithWeights : Metric {
  template <Measurable X, class... Parameters>
  explicit WithWeights(const X& w, Parameters... parameters) : Metric(parameters...), weights(w.entries()) {}

  Entries<W> weights;
};

}  // namespace detail

/// `sqrt(sum |x - y|^2)`
struct Euclidean : detail::OfDifference<Norm2> {};
auto reduce_for_distance(Euclidean, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `sum |x - y|^2`
struct SqEuclidean : detail::OfDifference<SquaredNorm2> {};
auto reduce_for_distance(SqEuclidean, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `sum |x - y|`
struct Cityblock : detail::OfDifference<Norm1> {};
auto reduce_for_distance(Cityblock, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `sum |x - y| / 2`
struct TotalVariation : detail::OfDifference<Norm1> {
  static Wide finish(Sums<Wide, 1> total) { return total[0] / 2; }
};
auto reduce_for_distance(TotalVariation, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `max |x - y|`
struct Chebyshev : detail::OfDifference<NormInf> {};
auto reduce_for_distance(Chebyshev, Reduction& reduction, const auto& partial) { return reduction.max(partial); }

/// `(sum |x - y|^p)^(1/p)`. Above `p = 4` it takes two rounds.
struct Minkowski : detail::OfDifference<NormP> {
  explicit Minkowski(double p) : OfDifference{NormP(p)} {}

  Minkowski prepared(const auto& round) const {
    Minkowski scaled = *this;
    scaled.norm = norm.prepared([&](NormInf) { return round(Chebyshev{}); });
    return scaled;
  }
};
auto reduce_for_distance(const Minkowski&, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// How many entries differ. NaN differs from itself.
struct Hamming {
  template <class V> PARTITA_INLINE auto term(V x, V y) const { return term(x, y, decltype(real(x))(1)); }
  template <class V, RealPack W> PARTITA_INLINE auto term(V x, V y, W w) const { return Sums{where(x != y, w, W(0))}; }
  static Wide finish(Sums<Wide, 1> total) { return total[0]; }
};
auto reduce_for_distance(Hamming, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

namespace detail {

struct Periodic {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y, V period) const {
    return Sums{where(period > 0, abs2(remainder(x - y, period)), V(not_a_number))};
  }
  static Wide finish(Sums<Wide, 1> total) { return std::sqrt(total[0]); }
};
auto reduce_for_distance(Periodic, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

}  // namespace detail

#define PARTITA_WEIGHTED(Name, Metric)                                                                                 \
  template <std::floating_point W> struct Name : detail::WithWeights<Metric, W> {                                      \
    using detail::WithWeights<Metric, W>::WithWeights;                                                                 \
  };                                                                                                                   \
  template <Measurable X, class... Parameters> Name(const X&, Parameters...)->Name<typename X::value_type>

/// `WeightedEuclidean(w)`: `sqrt(sum w |x - y|^2)`. Like all weighted forms, it reduces as its plain form does.
PARTITA_WEIGHTED(WeightedEuclidean, Euclidean);
/// `WeightedSqEuclidean(w)`: `sum w |x - y|^2`
PARTITA_WEIGHTED(WeightedSqEuclidean, SqEuclidean);
/// `WeightedCityblock(w)`: `sum |w (x - y)|`
PARTITA_WEIGHTED(WeightedCityblock, Cityblock);
/// `WeightedMinkowski(w, p)`: `(sum w |x - y|^p)^(1/p)`
PARTITA_WEIGHTED(WeightedMinkowski, Minkowski);
/// `WeightedHamming(w)`: the sum of `w` where entries differ.
PARTITA_WEIGHTED(WeightedHamming, Hamming);
/// `PeriodicEuclidean(periods)`: Euclidean, with each real difference taken the short way round its period.
PARTITA_WEIGHTED(PeriodicEuclidean, detail::Periodic);

#undef PARTITA_WEIGHTED

}  // namespace partita
