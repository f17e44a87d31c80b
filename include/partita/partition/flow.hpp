#pragma once

#include <partita/core/array.hpp>
#include <partita/core/error.hpp>

#include <optional>

namespace partita {

/// The value that leaves any other unchanged under `op`.
template <class T> constexpr T identity_of(Op op) {
  if constexpr (std::is_arithmetic_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (op == Op::min) {
      return Limits::has_infinity ? Limits::infinity() : Limits::max();
    }
    if (op == Op::max) {
      return Limits::has_infinity ? static_cast<T>(-Limits::infinity()) : Limits::lowest();
    }
  }
  return T(op == Op::product ? 1 : 0);
}

namespace detail {

/// Which slots of a receive buffer go to each of `count` targets, in the order that they apply.
struct Merge {
  Memory memory;
  Offset count;
  const LocalId* targets;
  const LocalId* starts;  ///< Null when target `k` takes slot `k` alone.
  const LocalId* slots;
  const std::byte* buffer;
  std::size_t slot_bytes;
  std::optional<Offset> run_start;  ///< The first target, if they are consecutive and take one slot each.

  constexpr void for_each_slot(Offset k, const auto& use) const {
    if (starts == nullptr) {
      use(k);
      return;
    }
    for (LocalId s = starts[k]; s < starts[k + 1]; ++s) {
      use(slots[s]);
    }
  }
};

template <class T, class Combine> void merge_with(const Merge& merge, T* values, int width, Combine combine) {
  if (merge.run_start && merge.slot_bytes == width * sizeof(T)) {
    T* const run = values + *merge.run_start * width;
    const auto* const arrived = reinterpret_cast<const T*>(merge.buffer);
    for_each_index(
        "partita::merge_run", merge.memory, merge.count * width,
        KOKKOS_LAMBDA(Offset k) { run[k] = combine(run[k], arrived[k]); });
    return;
  }
  const auto slot = KOKKOS_LAMBDA(Offset k) { return reinterpret_cast<const T*>(merge.buffer + k * merge.slot_bytes); };
  if (merge.starts == nullptr && width == 1) {
    for_each_index(
        "partita::merge", merge.memory, merge.count,
        KOKKOS_LAMBDA(Offset k) { values[merge.targets[k]] = combine(values[merge.targets[k]], *slot(k)); });
    return;
  }
  for_each_index(
      "partita::merge", merge.memory, merge.count, KOKKOS_LAMBDA(Offset k) {
        T* const target = values + Offset{merge.targets[k]} * width;
        merge.for_each_slot(k, [&](Offset s) {
          for (int c = 0; c < width; ++c) {
            target[c] = combine(target[c], slot(s)[c]);
          }
        });
      });
}

/// Applies `op`, or with no `merge` only checks that it can. Returns false if `T` lacks the operator.
template <class T> bool merge_as(const Merge* merge, std::byte* data, std::size_t entry_bytes, Op op) {
  const auto apply = [&](auto combine) {
    if (merge != nullptr) {
      merge_with(*merge, reinterpret_cast<T*>(data), static_cast<int>(entry_bytes / sizeof(T)), combine);
    }
    return true;
  };
  if constexpr (requires(T a) { T(a + a); }) {
    if (op == Op::sum) {
      return apply(KOKKOS_LAMBDA(T a, T b) { return T(a + b); });
    }
  }
  if constexpr (requires(T a) { T(a * a); } && !std::same_as<T, bool>) {
    if (op == Op::product) {
      return apply(KOKKOS_LAMBDA(T a, T b) { return T(a * b); });
    }
  }
  if constexpr (std::totally_ordered<T>) {  // A value that differs from itself is NaN, and wins.
    if (op == Op::min) {
      return apply(KOKKOS_LAMBDA(T a, T b) { return b < a || b != T(b) ? b : a; });
    }
    if (op == Op::max) {
      return apply(KOKKOS_LAMBDA(T a, T b) { return a < b || b != T(b) ? b : a; });
    }
  }
  return op == Op::replace && apply(KOKKOS_LAMBDA(T, T b) { return b; });
}

}  // namespace detail

/// The caller's own array as one side of an exchange: `width` consecutive values per index.
template <class Byte> struct BasicField {
  /// With an `owner` that keeps the array alive, MPI may use it directly during split-phase calls.
  template <class A>
    requires Contiguous<std::remove_reference_t<A>> && Plain<ElementOf<A>> &&
             (std::is_const_v<Byte> || !std::is_const_v<ElementOf<A>>)
  explicit(false) BasicField(A&& array, int width = 1, std::shared_ptr<const void> keeper = nullptr)
      : BasicField(std::span(std::data(array), std::size(array)), memory_of_container<std::remove_cvref_t<A>>(), width,
                   std::move(keeper)) {
    if constexpr (requires { array.span_is_contiguous(); }) {
      require(array.span_is_contiguous());
    } else if constexpr (requires { array.innerStride(); }) {
      require(array.innerStride() == 1 && (array.outerSize() <= 1 || array.outerStride() == array.innerSize()));
    }
  }

  template <class T>
  BasicField(std::span<T> values, Memory where, int width, std::shared_ptr<const void> keeper)
      : data(reinterpret_cast<Byte*>(values.data())), bytes(values.size_bytes()), entry_bytes(width * sizeof(T)),
        alignment(alignof(T)), is_integer(std::integral<T> && sizeof(T) > 1), memory(where), owner(std::move(keeper)) {
    if (width < 1) {
      throw LocalError("an exchange was given {} values per index", width);
    }
    if constexpr (!std::is_const_v<Byte>) {
      merge = detail::merge_as<T>;
    }
  }

  Byte* data;
  std::size_t bytes;
  std::size_t entry_bytes;
  std::size_t alignment;
  bool is_integer;
  Memory memory;
  std::shared_ptr<const void> owner;
  bool (*merge)(const detail::Merge*, std::byte*, std::size_t, Op) = nullptr;

private:
  static void require(bool contiguous) {
    if (!contiguous) {
      throw LocalError("an exchange needs contiguous arrays; describe the gaps by the forest's positions");
    }
  }
};

using Source = BasicField<const std::byte>;
using Target = BasicField<std::byte>;

/// What an exchange reads, and where it delivers. The two may be the same array.
struct Flow {
  Source from;
  Target to;
};

}  // namespace partita
