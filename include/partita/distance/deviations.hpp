#pragma once

#include <partita/vector/measure.hpp>

// Mean deviations and spans. The mean of no entries is NaN.

namespace partita {

/// The mean of `|x - y|`.
struct MeanAbsDeviation {
  template <class V> PARTITA_INLINE auto term(V x, V y) const { return Sums{abs(x - y), 1}; }
  static Wide finish(Sums<Wide, 2> total) { return total[0] / total[1]; }
};
auto reduce_for_distance(MeanAbsDeviation, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// The mean of `|x - y|^2`.
struct MeanSqDeviation {
  template <class V> PARTITA_INLINE auto term(V x, V y) const { return Sums{abs2(x - y), 1}; }
  static Wide finish(Sums<Wide, 2> total) { return total[0] / total[1]; }
};
auto reduce_for_distance(MeanSqDeviation, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// The root of the mean of `|x - y|^2`.
struct RMSDeviation : MeanSqDeviation {
  static Wide finish(Sums<Wide, 2> total) { return std::sqrt(MeanSqDeviation::finish(total)); }
};
auto reduce_for_distance(RMSDeviation, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `RMSDeviation` over `max x - min x`.
struct NormRMSDeviation {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    return SumsAndMaxima{RMSDeviation{}.term(x, y), Maxima{x, -x}};
  }
  static Wide finish(Sums<Wide, 2> total, Maxima<Wide, 2> ends) {
    return RMSDeviation::finish(total) / (ends[0] + ends[1]);
  }
};
auto reduce_for_distance(NormRMSDeviation, Reduction& reduction, const auto& partial) {
  return std::tuple{reduction.sum(partial.sums), reduction.max(partial.maxima)};
}

/// `max (x - y) - min (x - y)`
struct SpanNormDist {
  /// Maxima travel as doubles. The halves stand in where a difference is too large for one.
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    const V half = x * 0.5 - y * 0.5;
    return Maxima{x - y, y - x, half, -half};
  }
  static Wide finish(Maxima<Wide, 4> ends) {
    const Wide span = std::isfinite(ends[0] + ends[1]) ? ends[0] + ends[1] : 2 * (ends[2] + ends[3]);
    return detail::at_least_zero(span);
  }
};
auto reduce_for_distance(SpanNormDist, Reduction& reduction, const auto& partial) { return reduction.max(partial); }

}  // namespace partita
