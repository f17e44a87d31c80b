#pragma once

#include <partita/vector/measure.hpp>

// Angles between real vectors. Between empty vectors each is zero.

namespace partita {

namespace detail {

/// The sums from which an angle follows, for vectors `a` and `b` with difference `d`.
struct AngleSums {
  Wide aa;
  Wide bb;
  Wide ab;
  Wide dd;
  Wide gap;  ///< `|a|^2 - |b|^2`, summed as `d (a + b)`.

  /// One less the cosine. Between close vectors it comes from `d`, since that does not cancel.
  Wide cosine_distance() const {
    const Wide a = std::sqrt(aa);
    const Wide b = std::sqrt(bb);
    const Wide length_difference = gap / (a + b);
    const Wide result = dd < a * b ? (dd - length_difference * length_difference) / (2 * a * b) : 1 - ab / (a * b);
    return std::isnan(result) ? result : std::clamp<Wide>(result, 0, 2);
  }
};

struct Means : ReducedByKind {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const { return Sums{x, y, x - y, 1}; }
  static std::array<double, 3> finish(Sums<Wide, 4> total) {
    const auto mean = [&](std::size_t k) { return static_cast<double>(total[k] / total[3]); };
    return {mean(0), mean(1), mean(2)};
  }
};

}  // namespace detail

/// `1 - dot(x, y) / (|x| |y|)`
struct CosineDist {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    return Sums{x * x, y * y, x * y, abs2(x - y), (x - y) * (x + y), 1};
  }
  static Wide finish(Sums<Wide, 6> total) {
    const auto [aa, bb, ab, dd, gap, count] = total.values;
    return count == 0 ? 0 : detail::AngleSums{.aa = aa, .bb = bb, .ab = ab, .dd = dd, .gap = gap}.cosine_distance();
  }
};
auto reduce_for_distance(CosineDist, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `CosineDist` of the vectors less their means. A first round finds the means.
class CorrDist {
public:
  static CorrDist prepared(const auto& round) {
    CorrDist centred;
    centred.means_ = round(detail::Means{});
    return centred;
  }

  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    const V a = x - means_[0];
    const V b = y - means_[1];
    const V d = x - y - means_[2];
    return Sums{a * a, b * b, a * b, d * d, d * (a + b), a, b, d, 1};
  }

  /// What is left of the means after rounding is taken out here (Chan, Golub and LeVeque, 1983).
  static Wide finish(Sums<Wide, 9> total) {
    const auto [aa, bb, ab, dd, gap, a, b, d, n] = total.values;
    const detail::AngleSums centred{.aa = aa - a / n * a,
                                    .bb = bb - b / n * b,
                                    .ab = ab - a / n * b,
                                    .dd = dd - d / n * d,
                                    .gap = gap - d / n * (a + b)};
    return n == 0 ? 0 : centred.aa == 0 || centred.bb == 0 ? detail::not_a_number : centred.cosine_distance();
  }

private:
  std::array<double, 3> means_{};
};
auto reduce_for_distance(const CorrDist&, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

}  // namespace partita
