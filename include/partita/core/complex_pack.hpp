#pragma once

#include <partita/core/pack.hpp>

namespace partita {

/// Complex numbers as a pack of real parts and a pack of imaginary parts.
template <class P> struct ComplexPack {
  using Lane = std::complex<typename P::Lane>;
  using Mask = P::Mask;
  static constexpr int width = P::width;

  P re;
  P im;

  ComplexPack() = default;
  PARTITA_INLINE ComplexPack(P real_part, P imaginary_part) : re(real_part), im(imaginary_part) {}
  template <class R>
  PARTITA_INLINE explicit(false) ComplexPack(std::complex<R> value) : re(value.real()), im(value.imag()) {}

  PARTITA_INLINE static ComplexPack generate(const auto& lane) {
    return {P::generate([&](int k) { return lane(k).real(); }), P::generate([&](int k) { return lane(k).imag(); })};
  }

  template <class R> PARTITA_INLINE static ComplexPack load(const std::complex<R>* source) {
    const auto* parts = reinterpret_cast<const R*>(source);
    const P low = P::load(parts);
    const P high = P::load(parts + width);
    return {shuffled(low, high, [](int k) { return 2 * k; }), shuffled(low, high, [](int k) { return 2 * k + 1; })};
  }

  PARTITA_INLINE void store(Lane* target) const {
    auto* parts = reinterpret_cast<P::Lane*>(target);
    shuffled(re, im, [](int k) { return k / 2 + k % 2 * width; }).store(parts);
    shuffled(re, im, [](int k) { return (k + width) / 2 + (k + width) % 2 * width; }).store(parts + width);
  }

  PARTITA_INLINE Lane operator[](int k) const { return {re[k], im[k]}; }

  PARTITA_INLINE friend ComplexPack operator+(ComplexPack a, ComplexPack b) { return {a.re + b.re, a.im + b.im}; }
  PARTITA_INLINE friend ComplexPack operator-(ComplexPack a, ComplexPack b) { return {a.re - b.re, a.im - b.im}; }
  PARTITA_INLINE friend ComplexPack operator*(ComplexPack a, P b) { return {a.re * b, a.im * b}; }
  PARTITA_INLINE friend ComplexPack operator*(ComplexPack a, ComplexPack b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
  PARTITA_INLINE friend Mask operator==(ComplexPack a, ComplexPack b) { return a.re == b.re && a.im == b.im; }
  PARTITA_INLINE friend Mask operator!=(ComplexPack a, ComplexPack b) { return !(a == b); }

  PARTITA_INLINE friend ComplexPack where(Mask mask, ComplexPack a, ComplexPack b) {
    return {where(mask, a.re, b.re), where(mask, a.im, b.im)};
  }
  PARTITA_INLINE friend ComplexPack multiply_add(ComplexPack a, ComplexPack b, ComplexPack c) {
    return {multiply_add(a.re, b.re, multiply_add(-a.im, b.im, c.re)),
            multiply_add(a.re, b.im, multiply_add(a.im, b.re, c.im))};
  }
};

/// The pack of `N` values of the real or complex type `T`, with parts of type `R`.
template <class T, int N, class R = Real<T>>
using PackOf = std::conditional_t<is_complex<T>, ComplexPack<Pack<R, N>>, Pack<R, N>>;

template <class P> PARTITA_INLINE P real(ComplexPack<P> a) { return a.re; }
template <class P> PARTITA_INLINE P imag(ComplexPack<P> a) { return a.im; }
template <class P> PARTITA_INLINE ComplexPack<P> conj(ComplexPack<P> a) { return {a.re, -a.im}; }
template <class P> PARTITA_INLINE ComplexPack<P> permuted(ComplexPack<P> a, auto from) {
  return {permuted(a.re, from), permuted(a.im, from)};
}
/// The squared magnitude.
template <class P> PARTITA_INLINE P abs2(ComplexPack<P> a) { return a.re * a.re + a.im * a.im; }

template <class R, int N> PARTITA_INLINE Pack<R, N> real(Pack<R, N> a) { return a; }
template <class R, int N> PARTITA_INLINE Pack<R, N> conj(Pack<R, N> a) { return a; }
template <class R, int N> PARTITA_INLINE Pack<R, N> abs2(Pack<R, N> a) { return a * a; }

/// A pack of real numbers. Metrics that have no complex form take these alone.
template <class V>
concept RealPack = std::floating_point<typename V::Lane>;

}  // namespace partita
