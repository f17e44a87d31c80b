#pragma once

#include <partita/vector/measure.hpp>

// How little two real vectors overlap. Between empty vectors each is zero.

namespace partita {

/// `sum |x - y| / sum |x + y|`
struct BrayCurtis {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const { return Sums{abs(x - y), abs(x + y), 1}; }
  static Wide finish(Sums<Wide, 3> total) { return total[2] == 0 ? 0 : total[0] / total[1]; }
};
auto reduce_for_distance(BrayCurtis, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `1 - sum min(x, y) / sum max(x, y)` for non-negative vectors, in a form that cancels nothing.
struct Jaccard {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const { return BrayCurtis{}.term(x, y); }
  static Wide finish(Sums<Wide, 3> total) { return total[2] == 0 ? 0 : 2 * total[0] / (total[0] + total[1]); }
};
auto reduce_for_distance(Jaccard, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `2 d / (n + d)`, where `d` of the `n` entries are nonzero in just one of the vectors.
struct RogersTanimoto {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    return Sums{abs(where(x != 0, V(1), V(0)) - where(y != 0, V(1), V(0))), 1};
  }
  static Wide finish(Sums<Wide, 2> total) { return total[1] == 0 ? 0 : 2 * total[0] / (total[1] + total[0]); }
};
auto reduce_for_distance(RogersTanimoto, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

/// `sum (x - y)^2 / (x + y)`, over the entries that differ.
struct ChiSqDist {
  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    return Sums{where(x != y, abs2(x - y) / (x + y), V(0))};
  }
  static Wide finish(Sums<Wide, 1> total) { return total[0]; }
};
auto reduce_for_distance(ChiSqDist, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

}  // namespace partita
