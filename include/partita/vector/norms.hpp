#pragma once

#include <partita/vector/entries.hpp>

// Every function here is collective, reads own entries only, computes in double, and gives every
// rank the same result. A NaN propagates. Each takes a vector, a `component` or `own_entries`.

namespace partita {

/// An entry's value and its global id, which counts nodes for a component.
struct Extremum {
  double value;
  GlobalId id;

  bool operator==(const Extremum&) const = default;
};

namespace detail {
template <Scalar T> double norm(const Entries<T>& x, double p);
template <Scalar T> Promoted<T> dot(const Entries<T>& x, const Entries<T>& y);
template <Scalar T> Promoted<T> sum(const Entries<T>& x);
template <std::floating_point T> double extreme(const Entries<T>& x, Op op);
template <std::floating_point T> Extremum find_extreme(const Entries<T>& x, Op op);
}  // namespace detail

/// The `p`-norm, for any positive `p` or infinity.
double norm(const Measurable auto& x, double p = 2) { return detail::norm(x.entries(), p); }
double norm_inf(const Measurable auto& x) { return norm(x, std::numeric_limits<double>::infinity()); }

/// The sum of `conj(x[i]) y[i]`.
auto dot(const Measurable auto& x, const Measurable auto& y) { return detail::dot(x.entries(), y.entries()); }
auto sum(const Measurable auto& x) { return detail::sum(x.entries()); }

/// Of no entries, the minimum is infinity and the maximum its negative.
double min(const Measurable auto& x) { return detail::extreme(x.entries(), Op::min); }
double max(const Measurable auto& x) { return detail::extreme(x.entries(), Op::max); }

/// The lowest id wins a tie. Of no entries, the id is `absent`.
Extremum argmin(const Measurable auto& x) { return detail::find_extreme(x.entries(), Op::min); }
Extremum argmax(const Measurable auto& x) { return detail::find_extreme(x.entries(), Op::max); }

}  // namespace partita
