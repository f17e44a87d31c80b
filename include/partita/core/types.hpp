#pragma once

#include <Kokkos_Macros.hpp>

#include <complex>
#include <concepts>
#include <cstdint>

namespace partita {

/// An index in the numbering that all ranks share. Zero-based.
using GlobalId = std::int64_t;
/// An index into one rank's own and ghost entries. Zero-based.
using LocalId = std::int32_t;
/// A position among one rank's matrix entries.
using Offset = std::int64_t;
/// The type of partial sums. Its exponent range holds any product of five doubles.
using Wide = long double;

#ifndef __CUDA_ARCH__  // A GPU has no such type, and never computes in it.
static_assert(std::numeric_limits<Wide>::max_exponent >= 16384,
              "Partita needs a long double with a 15-bit exponent, as on x86-64 and arm64 Linux");
#endif

template <class T> inline constexpr bool is_complex = false;
template <class R> inline constexpr bool is_complex<std::complex<R>> = true;

/// The types that vectors and matrices hold.
template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
                 std::same_as<T, std::complex<double>>;

/// A type that can travel between ranks as bytes.
template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

/// The type of `T`'s real part.
template <class T> using Real = decltype(std::real(std::declval<T>()));

/// `T` in double precision: the type of sums and dots.
template <class T> using Promoted = std::conditional_t<is_complex<T>, std::complex<double>, double>;

/// `T` in single precision.
template <class T> using Demoted = std::conditional_t<is_complex<T>, std::complex<float>, float>;

/// How two values combine.
enum class Op : std::uint8_t { sum, product, min, max, replace };

template <class T> constexpr T conjugate(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), -value.imag()};
  } else {
    return value;
  }
}

/// The textbook product. `std::complex`'s own has a branch that stops vectorization.
template <class T> constexpr T times(T a, T b) {
  if constexpr (is_complex<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

/// Scrambles 64 bits: the finalizer of SplitMix64 (Steele, Lea and Flood, 2014).
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits += 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// A hash of a sequence of integers.
constexpr std::uint64_t hash_of(std::integral auto... values) {
  std::uint64_t hash = 0;
  ((hash = scramble(hash ^ static_cast<std::uint64_t>(values))), ...);
  return hash;
}

/// A number in [0, 1) that looks random and depends on `values` alone.
constexpr double noise_of(std::integral auto... values) {
  return static_cast<double>(hash_of(values...) >> 11U) * 0x1p-53;
}

}  // namespace partita

/// Applies `MACRO` to each scalar type, for explicit instantiation.
#define PARTITA_FOR_EACH_SCALAR(MACRO) MACRO(float) MACRO(std::complex<float>) PARTITA_FOR_EACH_DOUBLE(MACRO)
#define PARTITA_FOR_EACH_DOUBLE(MACRO) MACRO(double) MACRO(std::complex<double>)
