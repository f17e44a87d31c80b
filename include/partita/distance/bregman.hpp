#pragma once

#include <partita/vector/measure.hpp>
#include <partita/vector/partitioned_vector.hpp>

// Bregman divergences, `F(x) - F(y) - dot(grad F(y), x - y)`, of the user's convex function.

namespace partita {

namespace detail {

/// Takes `dot(gradient, x - y)` from the difference of the two values.
struct BregmanRemainder {
  double at_x;
  double at_y;

  template <RealPack V> PARTITA_INLINE auto term(V x, V y, V gradient) const { return Sums{gradient * (y - x)}; }
  Wide finish(Sums<Wide, 1> total) const { return at_least_zero(Wide{at_x} - at_y + total[0]); }
};
auto reduce_for_distance(BregmanRemainder, Reduction& reduction, const auto& partial) { return reduction.sum(partial); }

}  // namespace detail

/// For any `F`: `function(x)` gives a number, and `gradient(x)` a vector. Both may be collective.
template <class Function, class Gradient> struct Bregman {
  Function function;
  Gradient gradient;

  template <std::floating_point T>
  auto expand(const auto& use, const PartitionedVector<T>& x, const PartitionedVector<T>& y) const {
    const detail::BregmanRemainder remainder{.at_x = static_cast<double>(function(x)),
                                             .at_y = static_cast<double>(function(y))};
    return use(remainder, x, y, gradient(y));
  }
};

/// For `F(x) = sum f(x[i])`, in one pass. `f` and its `derivative` take and return packs, as a metric's `term` does.
template <class F, class Derivative> struct SeparableBregman {
  F f;
  Derivative derivative;

  template <RealPack V> PARTITA_INLINE auto term(V x, V y) const {
    return Sums{max(f(x) - f(y) - derivative(y) * (x - y), V(0))};
  }
  static Wide finish(Sums<Wide, 1> total) { return total[0]; }
};
template <class F, class Derivative>
auto reduce_for_distance(const SeparableBregman<F, Derivative>&, Reduction& reduction, const auto& partial) {
  return reduction.sum(partial);
}

}  // namespace partita
