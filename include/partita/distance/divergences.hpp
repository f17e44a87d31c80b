#pragma once

#include <partita/vector/measure.hpp>

// Divergences between non-negative vectors. A negative entry makes each NaN.

namespace partita {

namespace detail {

/// `term` where `x` is positive. Where it is zero, so is the result, unless `y` is outside the domain.
template <RealPack V> PARTITA_INLINE V on_support(V x, V y, V term) { return where(x == 0 && y >= 0, V(0), term); }

struct Masses : ReducedByKind {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const { return Sums{x, y}; }
  static Sums<Wide, 2> finish(Sums<Wide, 2> total) { return total; }
};

struct LargestLogRatio : ReducedByKind {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    return Maxima{where(x == 0 && y >= 0, V(-infinity), log_ratio(x, y))};
  }
  static double finish(Maxima<Wide, 1> total) { return static_cast<double>(total[0]); }
};

/// The base of metrics on the square roots of the normalised vectors. A first round finds their sums.
class OnRoots {
public:
  template <class Self> Self prepared(this Self self, const auto& round) {
    const Sums<Wide, 2> masses = round(Masses{});
    self.x_scale_ = static_cast<double>(1 / std::sqrt(masses[0]));
    self.y_scale_ = static_cast<double>(1 / std::sqrt(masses[1]));
    return self;
  }

  /// The squared Hellinger distance, Bhattacharyya's coefficient (the two add up to one), and the count.
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    const V a = sqrt(x) * x_scale_;
    const V b = sqrt(y) * y_scale_;
    return Sums{abs2(a - b) * 0.5, a * b, 1};
  }

private:
  double x_scale_ = 1;
  double y_scale_ = 1;
};

}  // namespace detail

/// `sum x log(x / y)`. It does not normalise, and so can be negative.
struct KLDivergence {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    return Sums{detail::on_support(x, y, x * log_ratio(x, y))};
  }
  static Wide finish(Sums<Wide, 1> total) { return total[0]; }
};
auto reduce_for_distance(KLDivergence, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `sum x log(x / y) - x + y`
struct GenKLDivergence {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const { return Sums{relative_entropy(x, y)}; }
  static Wide finish(Sums<Wide, 1> total) { return total[0]; }
};
auto reduce_for_distance(GenKLDivergence, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// The mean of the two vectors' `KLDivergence` from their midpoint.
struct JSDivergence {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    const V middle = (x + y) * 0.5;
    return Sums{relative_entropy(x, middle) + relative_entropy(y, middle)};
  }
  static Wide finish(Sums<Wide, 1> total) { return total[0] / 2; }
};
auto reduce_for_distance(JSDivergence, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `log(sum p^q r^(1 - q)) / (q - 1)` for `x` and `y` normalised to `p` and `r`, with its limits at the
/// orders 0, 1 and infinity. Above `q = 3` it takes two rounds.
class RenyiDivergence {
public:
  explicit RenyiDivergence(double order) : order_(order) {
    if (!(order >= 0)) {
      throw Error("the order of a Renyi divergence must not be negative, but is {}", order);
    }
  }

  /// High powers of `x / y` overflow any exponent range, so a first round finds the largest to divide by.
  RenyiDivergence prepared(const auto& round) const {
    RenyiDivergence shifted = *this;
    shifted.shift_ = order_ > 3 ? round(detail::LargestLogRatio{}) : 0;
    return shifted;
  }

  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    const V logarithm = log_ratio(x, y);
    const V value = order_ == 0   ? where(is_nan(logarithm), logarithm, y)
                    : order_ == 1 ? x * logarithm
                                  : x * exp((logarithm - shift_) * (order_ - 1));
    return Sums{detail::on_support(x, y, value), x, y, 1};
  }

  Wide finish(Sums<Wide, 4> total) const {
    const auto [sum, x_mass, y_mass, count] = total.values;
    const bool is_settled = std::isinf(order_) || !std::isfinite(shift_);
    const Wide mean = is_settled ? 0 : order_ == 1 ? sum / x_mass : std::log(sum / x_mass) / (order_ - 1);
    return count == 0 ? 0 : detail::at_least_zero(shift_ + mean + std::log(y_mass / x_mass));
  }

private:
  double order_;
  double shift_ = 0;
};
auto reduce_for_distance(const RenyiDivergence&, Reduction& reduction, const auto& partial) {
  return reduction.sum(partial);
}

/// `sqrt(1 - sum sqrt(p r))` for `x` and `y` normalised to `p` and `r`.
struct HellingerDist : detail::OnRoots {
  static Wide finish(Sums<Wide, 3> total) {
    return total[2] == 0 ? detail::not_a_number : std::sqrt(total[0] < 0.5L ? total[0] : 1 - total[1]);
  }
};
auto reduce_for_distance(const HellingerDist&, Reduction& reduction, const auto& partial) {
  return reduction.sum(partial);
}

/// `-log(sum sqrt(p r))` for `x` and `y` normalised to `p` and `r`.
struct BhattacharyyaDist : detail::OnRoots {
  static Wide finish(Sums<Wide, 3> total) {
    return total[2] == 0 ? detail::not_a_number : -(total[0] < 0.5L ? std::log1p(-total[0]) : std::log(total[1]));
  }
};
auto reduce_for_distance(const BhattacharyyaDist&, Reduction& reduction, const auto& partial) {
  return reduction.sum(partial);
}

}  // namespace partita
