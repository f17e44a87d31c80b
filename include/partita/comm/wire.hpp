#pragma once

#include <partita/comm/pending.hpp>
#include <partita/core/error.hpp>
#include <partita/core/types.hpp>

#include <bit>
#include <limits>
#include <span>

namespace partita {

/// The types that builtin reductions take.
template <class T>
concept Reducible = std::integral<T> || Scalar<T>;

namespace detail {

/// The only datatypes that are reduced: plain C integers and reals, which every MPI build handles.
enum class WireType : std::uint8_t { uint32, uint64, int64, float32, float64, wide };

template <class W> consteval WireType wire_type() {
  if constexpr (std::floating_point<W>) {
    return std::same_as<W, float> ? WireType::float32 : std::same_as<W, double> ? WireType::float64 : WireType::wide;
  } else if constexpr (std::same_as<W, std::int64_t>) {
    return WireType::int64;
  } else {
    return sizeof(W) == 4 ? WireType::uint32 : WireType::uint64;
  }
}

/// Which ranks receive which combination.
struct Pattern {
  enum class Kind : std::uint8_t { all_reduce, reduce, scan };
  Kind kind = Kind::all_reduce;
  int root = 0;
};

/// Reduces `bytes` in place, in chunks. With an `operation`, only starts to.
void reduce_wire(const Communicator& comm, Pattern pattern, std::span<std::byte> bytes, WireType type, Op op,
                 Operation* operation);

/// Complex numbers go as twice as many reals.
template <class W>
void reduce_wire(const Communicator& comm, Pattern pattern, std::span<W> values, Op op,
                 Operation* operation = nullptr) {
  using Part = std::conditional_t<is_complex<W>, Real<W>, W>;
  reduce_wire(comm, pattern, std::as_writable_bytes(values), wire_type<Part>(), op, operation);
}

/// The encoding for sums and products. Short integers widen, since some libraries saturate them.
template <Reducible T> struct Additive {
  using Wire = std::conditional_t<std::integral<T> && sizeof(T) < 4, std::uint32_t, T>;
  static Wire encode(T value) { return static_cast<Wire>(value); }
  static T decode(Wire value) { return static_cast<T>(value); }
};

/// The encoding for minima and maxima: signed integers in the same order, with NaN the winner.
/// MPI's own comparison of reals loses NaNs, and that of unsigned integers is wrong in some libraries.
template <Reducible T> struct Ordered {
  using Wire = std::int64_t;
  static constexpr Wire top = std::numeric_limits<Wire>::max();
  static constexpr Wire sign = std::numeric_limits<Wire>::min();
  Op op;

  Wire encode(T value) const {
    if constexpr (std::floating_point<T>) {
      if (std::isnan(value)) {
        return op == Op::max ? top : sign;
      }
      return flip_negatives(std::bit_cast<Wire>(static_cast<double>(value)));
    } else {
      return static_cast<Wire>(value) ^ (std::is_unsigned_v<T> ? sign : 0);
    }
  }

  T decode(Wire key) const {
    if constexpr (std::floating_point<T>) {
      return key == top || key == sign ? std::numeric_limits<T>::quiet_NaN()
                                       : static_cast<T>(std::bit_cast<double>(flip_negatives(key)));
    } else {
      return static_cast<T>(key ^ (std::is_unsigned_v<T> ? sign : 0));
    }
  }

private:
  static Wire flip_negatives(Wire bits) { return bits < 0 ? bits ^ top : bits; }
};

/// Calls `use(encoding)` with the encoding that suits `op`.
template <Reducible T> auto with_encoding(Op op, const auto& use) {
  if (op == Op::sum || (op == Op::product && !is_complex<T>)) {
    return use(Additive<T>{});
  }
  if constexpr (!is_complex<T>) {
    if (op == Op::min || op == Op::max) {
      return use(Ordered<T>{op});
    }
  }
  throw Error("reductions over ranks take sum, product, min or max, and complex numbers only sum");
}

}  // namespace detail
}  // namespace partita
