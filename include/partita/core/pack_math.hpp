#pragma once

#include <partita/core/complex_pack.hpp>

#include <array>
#include <limits>
#include <numbers>

namespace partita {

namespace detail {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Adding this rounds a small double to an integer, which the low bits of the sum then hold.
inline constexpr double rounder = 0x1.8p52;
inline constexpr int fraction_bits = 52;

/// The polynomial with the given coefficients, constant first. Even and odd powers run side by side.
template <class P, std::size_t Count> PARTITA_INLINE P polynomial(P x, const std::array<double, Count>& c) {
  static_assert(Count % 2 == 0);
  const P square = x * x;
  P even = c[Count - 2];
  P odd = c[Count - 1];
#pragma GCC unroll 8
  for (std::size_t k = Count - 2; k > 0; k -= 2) {
    even = multiply_add(even, square, P(c[k - 2]));
    odd = multiply_add(odd, square, P(c[k - 1]));
  }
  return multiply_add(odd, x, even);
}

/// A quotient written as `x / y = 2^k (1 + s) / (1 - s)` with `|s| <= 0.2`, so that its logarithm is
/// `k log 2 + 2 atanh s`. Unlike `x / y`, `s` is accurate when `x` is near `y` and cannot overflow.
template <class P> struct Quotient {
  P k;
  P s;

  /// For positive, finite arguments.
  PARTITA_INLINE Quotient(P x, P y) {
    if constexpr (std::same_as<typename P::Lane, Wide>) {
      const Wide shift = std::round(std::log2(x[0] / y[0]));
      const Wide aligned = y[0] * std::exp2(shift);
      k = shift;
      s = (x - aligned) / (x + aligned);
    } else {
      using Bits = Pack<std::uint64_t, P::width>;
      constexpr double smallest = std::numeric_limits<double>::min();
      constexpr std::uint64_t fraction = (std::uint64_t{1} << fraction_bits) - 1;
      constexpr auto one = std::bit_cast<std::uint64_t>(1.0);
      const auto x_bits = bits_as<std::uint64_t>(where(x < smallest, x * 0x1p60, x)).lanes;
      const auto y_bits = bits_as<std::uint64_t>(where(y < smallest, y * 0x1p60, y)).lanes;
      // The difference of two doubles' bits is the base-2 logarithm of their quotient, to within 0.09.
      constexpr std::uint64_t bias = 2048;
      const auto shift = (x_bits - y_bits + (bias << fraction_bits) + fraction / 2) >> fraction_bits;
      const auto x_near_one = (x_bits & fraction) | one;
      const auto y_aligned = y_bits + ((shift - bias) << fraction_bits) + (x_near_one - x_bits);
      const P a = bits_as<double>(Bits::of(x_near_one));
      const P b = bits_as<double>(Bits::of(y_aligned));
      k = bits_as<double>(Bits::of(shift | std::bit_cast<std::uint64_t>(rounder))) - (rounder + bias);
      k = where(x < smallest, k - 60, k);
      k = where(y < smallest, k + 60, k);
      s = (a - b) / (a + b);
    }
  }

  /// `2 atanh s - 2 s`, by its Taylor series.
  PARTITA_INLINE P excess() const {
    constexpr std::array<double, 10> series{2. / 3,  2. / 5,  2. / 7,  2. / 9,  2. / 11,
                                            2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
    const P square = s * s;
    return s * square * polynomial(square, series);
  }

  PARTITA_INLINE P logarithm() const { return multiply_add(k, P(std::numbers::ln2), s + s + excess()); }
};

template <class P> PARTITA_INLINE auto are_positive_and_finite(P x, P y) {
  return where(x > 0 && x < infinity, y, P(0)) > 0 && y < infinity;
}

/// `log(x / y)` where an argument is zero, infinite, negative or NaN.
template <class P> PARTITA_INLINE P singular_log_ratio(P x, P y) {
  return where(x >= 0 && y >= 0, (x - y) * infinity, P(not_a_number));
}

}  // namespace detail

template <class R, int N> PARTITA_INLINE Pack<R, N> abs(Pack<R, N> a) {
  if constexpr (N == 1) {
    return std::fabs(a.lanes);
  } else {
    return bits_as<R>(Pack<BitsOf<R>, N>::of(bits_as<BitsOf<R>>(a).lanes & std::numeric_limits<BitsOf<R>>::max()));
  }
}

template <class R, int N> PARTITA_INLINE Pack<R, N> sqrt(Pack<R, N> a) {
  // A root of a magnitude cannot set `errno`, and so vectorizes under any compiler flags.
  return where(a < 0, Pack<R, N>(detail::not_a_number),
               Pack<R, N>::generate([&](int k) { return std::sqrt(std::fabs(a[k])); }));
}

template <class P> PARTITA_INLINE P abs(ComplexPack<P> a) {
  // A square that underflowed would look like a true zero. One that overflows shows.
  const auto is_tiny = abs(a.re) + abs(a.im) < 0x1p-300;
  return sqrt(abs2(a * where(is_tiny, P(0x1p600), P(1)))) * where(is_tiny, P(0x1p-600), P(1));
}

/// `log(x / y)` for non-negative arguments, accurate also when they are nearly equal.
template <RealPack P> PARTITA_INLINE P log_ratio(P x, P y) {
  return where(detail::are_positive_and_finite(x, y), detail::Quotient(x, y).logarithm(),
               detail::singular_log_ratio(x, y));
}

template <RealPack P> PARTITA_INLINE P log(P x) { return log_ratio(x, P(1)); }

/// `x log(x / y) - x + y` with `0 log 0 = 0`, free of cancellation and never negative.
template <RealPack P> PARTITA_INLINE P relative_entropy(P x, P y) {
  const detail::Quotient quotient(x, y);
  const P near = multiply_add(x, quotient.excess(), (x - y) * quotient.s);
  const P logarithm =
      where(detail::are_positive_and_finite(x, y), quotient.logarithm(), detail::singular_log_ratio(x, y));
  const P far = where(x == 0 && y >= 0, y, multiply_add(x, logarithm, y - x));
  return where(quotient.k == 0 && detail::are_positive_and_finite(x, y), near, far);
}

template <RealPack P> PARTITA_INLINE P exp(P x) {
  if constexpr (P::width == 1) {
    return std::exp(x.lanes);
  } else {
    // NOLINTNEXTLINE(modernize-use-std-numbers): cut short, so that its product with any exponent is exact.
    constexpr double ln2_high = 0x1.62e42fefap-1;
    constexpr double ln2_low = 0x1.cf79abc9e3b39p-40;
    constexpr std::array<double, 14> series = [] {
      std::array<double, 14> inverse_factorials{1};
      for (std::size_t k = 1; k < inverse_factorials.size(); ++k) {
        inverse_factorials[k] = inverse_factorials[k - 1] / static_cast<double>(k);
      }
      return inverse_factorials;
    }();
    const auto power_of_two = [](P rounded) {
      const auto exponent = bits_as<std::uint64_t>(rounded).lanes + 1023U;
      return bits_as<double>(Pack<std::uint64_t, P::width>::of(exponent << detail::fraction_bits));
    };
    const P bounded = where(x < -750, P(-750), where(x > 750, P(750), x));
    const P k = multiply_add(bounded, P(std::numbers::log2e), P(detail::rounder)) - detail::rounder;
    const P rest = multiply_add(k, P(-ln2_low), multiply_add(k, P(-ln2_high), bounded));
    // Two factors reach the subnormal numbers and infinity.
    const P half = multiply_add(k, P(0.5), P(detail::rounder));
    const P other_half = k - (half - detail::rounder) + detail::rounder;
    return detail::polynomial(rest, series) * power_of_two(half) * power_of_two(other_half);
  }
}

/// `x^p` for non-negative `x` and positive `p`. The relative error is about `|p log x|` roundings.
template <RealPack P> PARTITA_INLINE P pow(P x, double p) {
  if (p == 1) {
    return x;
  }
  if (p == 2) {
    return x * x;
  }
  if (p == 3) {
    return x * x * x;
  }
  if (p == 0.5) {
    return sqrt(x);
  }
  if constexpr (P::width == 1) {
    return std::pow(x.lanes, static_cast<P::Lane>(p));
  } else {
    return exp(log(x) * p);
  }
}

/// `x` less the nearest multiple of `period`.
template <RealPack P> PARTITA_INLINE P remainder(P x, P period) {
  const P quotient = x / period;
  const P multiple = (quotient + detail::rounder) - detail::rounder;
  const auto exact = [&] { return P::generate([&](int k) { return std::remainder(x[k], period[k]); }); };
  if constexpr (P::width == 1) {
    return exact();
  } else {
    // Each lane's result must not depend on the others, or it would on the partition.
    const P rounded = where(multiple == 0, x, multiply_add(-multiple, period, x));
    return max_of_lanes(abs(quotient)) < 0x1p40 ? rounded : where(abs(quotient) < 0x1p40, rounded, exact());
  }
}

}  // namespace partita
