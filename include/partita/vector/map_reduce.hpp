#pragma once

#include <partita/vector/measures.hpp>

// Reductions of the user's function, which a kernel calls with one entry of each vector, as `double`
// or `std::complex<double>`. All are collective.

namespace partita {

/// The measure that applies `Outer` to the values of `f`, such as `Mapped(Max{}, f)`.
template <class Outer, class F> struct Mapped : Outer {
  KOKKOS_FUNCTION Mapped(Outer outer, F function) : Outer(outer), f(function) {}

  template <class V, class... Vs> PARTITA_INLINE auto term(V x, Vs... others) const {
    const auto value = [&](int lane) { return f(promoted(x[lane]), promoted(others[lane])...); };
    using Value = decltype(value(0));
    return Outer::term(PackOf<Promoted<Value>, V::width, Real<typename V::Lane>>::generate(value));
  }

  auto prepared(const auto& round) const
    requires requires(const Outer& outer) { outer.prepared(round); }
  {
    return Mapped(Outer::prepared([&]<class Other>(const Other& other) { return round(Mapped<Other, F>(other, f)); }),
                  f);
  }

  /// What may overflow is the values of `f`, not the entries.
  PARTITA_INLINE auto extremes() const { return Mapped<detail::Extremes, F>({}, f); }

  F f;

private:
  template <class Lane> static constexpr auto promoted(Lane value) { return static_cast<Promoted<Lane>>(value); }
};

/// Reduces `f(x[i]...)` by `Sum{}`, `Min{}`, `Max{}` or a norm.
template <class Outer, class F, Measurable... X> auto map_reduce(Outer outer, F f, const X&... x) {
  return measure(Mapped(outer, f), x...);
}

struct IsNonzero {
  template <class T> constexpr bool operator()(T value) const { return value != T{}; }
};

template <Measurable X, class Predicate = IsNonzero> GlobalId count(const X& x, Predicate predicate = {}) {
  return static_cast<GlobalId>(map_reduce(
      Sum{}, KOKKOS_LAMBDA(Promoted<typename X::value_type> value) { return predicate(value) ? 1.0 : 0.0; }, x));
}

template <Measurable X, class Predicate = IsNonzero> bool any(const X& x, Predicate predicate = {}) {
  return partita::count(x, predicate) > 0;
}

template <Measurable X, class Predicate = IsNonzero> bool all(const X& x, Predicate predicate = {}) {
  return !partita::any(x, KOKKOS_LAMBDA(Promoted<typename X::value_type> value) { return !predicate(value); });
}

}  // namespace partita
