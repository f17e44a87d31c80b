#pragma once

#include <partita/vector/measure.hpp>

// Norms, sums and extremes as measures, for `measure` and `Batch::add`.

namespace partita {

namespace detail {

template <RealPack P> PARTITA_INLINE auto sums_of_parts(P value) { return Sums{value}; }
template <class P> PARTITA_INLINE auto sums_of_parts(ComplexPack<P> value) { return Sums{value.re, value.im}; }

/// The base of measures whose result is one real or complex sum.
struct PlainSum : ReducedByKind {
  static Wide finish(Sums<Wide, 1> total) { return total[0]; }
  static std::complex<Wide> finish(Sums<Wide, 2> total) { return {total[0], total[1]}; }
};

}  // namespace detail

struct Sum : detail::PlainSum {
  template <class V> PARTITA_INLINE auto term(V x) const { return detail::sums_of_parts(x); }
};

/// The sum of `conj(x) y`.
struct Dot : detail::PlainSum {
  using SumsAreParts = void;
  template <class V> PARTITA_INLINE auto term(V x, V y) const { return detail::sums_of_parts(conj(x) * y); }
};

struct Max : ReducedByKind {
  template <RealPack V> PARTITA_INLINE auto term(V x) const { return Maxima{x}; }
  static Wide finish(Maxima<Wide, 1> total) { return total[0]; }
};

struct Min : ReducedByKind {
  template <RealPack V> PARTITA_INLINE auto term(V x) const { return Maxima{-x}; }
  static Wide finish(Maxima<Wide, 1> total) { return 0 - total[0]; }
};

/// The sum of `|x|`; weighted, of `|w x|`.
struct Norm1 : detail::PlainSum {
  template <class V> PARTITA_INLINE auto term(V x) const { return Sums{abs(x)}; }
  template <class V, RealPack W> PARTITA_INLINE auto term(V x, W w) const { return Sums{abs(x) * abs(w)}; }
};

/// The sum of `|x|^2`; weighted, of `w |x|^2`.
struct SquaredNorm2 : detail::PlainSum {
  template <class V> PARTITA_INLINE auto term(V x) const { return Sums{abs2(x)}; }
  template <class V, RealPack W> PARTITA_INLINE auto term(V x, W w) const { return Sums{real(conj(x) * (x * w))}; }
};

struct Norm2 : SquaredNorm2 {
  static Wide finish(Sums<Wide, 1> total) { return std::sqrt(total[0]); }
};

/// The largest `|x|`; weighted, among the entries whose weight is not zero.
struct NormInf : ReducedByKind {
  template <class V> PARTITA_INLINE auto term(V x) const { return Maxima{abs(x)}; }
  template <class V, RealPack W> PARTITA_INLINE auto term(V x, W w) const {
    return Maxima{where(is_nan(abs(x)) || abs(w) > 0, abs(x), w)};
  }
  static Wide finish(Maxima<Wide, 1> total) { return detail::at_least_zero(total[0]); }
};

/// The `p`-th root of the sum of `|x|^p`; weighted, of `w |x|^p`.
class NormP : public ReducedByKind {
public:
  explicit NormP(double p) : p_(p) {
    if (!(p > 0)) {
      throw Error("the exponent of a norm must be positive, but is {}", p);
    }
  }

  /// High powers overflow any exponent range, so a first round finds the entry to divide by.
  NormP prepared(const auto& round) const {
    NormP scaled = *this;
    if (p_ > max_unscaled_power) {
      scaled.largest_ = static_cast<double>(round(NormInf{}));
    }
    return scaled;
  }

  template <class V> PARTITA_INLINE auto term(V x) const { return Sums{power(abs(x))}; }
  template <class V, RealPack W> PARTITA_INLINE auto term(V x, W w) const {
    return Sums{where(w == 0, abs(x) * w, power(abs(x)) * w)};
  }

  Wide finish(Sums<Wide, 1> total) const {
    const bool is_settled = std::isinf(p_) || largest_ == 0 || !std::isfinite(largest_);
    return is_settled ? largest_ : largest_ * std::pow(total[0], 1 / Wide{p_});
  }

private:
  static constexpr double max_unscaled_power = 4;

  template <class P> PARTITA_INLINE P power(P size) const {
    return pow(p_ > max_unscaled_power ? size / largest_ : size, p_);
  }

  double p_;
  double largest_ = 1;
};

/// The weighted form of a norm: `Weighted(Norm2{}, w)`. It refers to the real vector `w`.
template <class Norm, std::floating_point W> struct Weighted : Norm {
  template <Measurable X> Weighted(Norm norm, const X& w) : Norm(norm), weights(w.entries()) {}

  Entries<W> weights;
};
template <class Norm, Measurable X> Weighted(Norm, const X&) -> Weighted<Norm, typename X::value_type>;

}  // namespace partita
