#pragma once

#include <partita/core/array.hpp>

#include <array>

namespace partita {

/// Someone else's entries, in up to four dimensions with any strides. Entry `k` is the `k`-th in
/// row-major order, whatever the layout in memory.
template <class T> struct Strided {
  static constexpr std::size_t max_rank = 4;

  T* data = nullptr;
  Memory memory = Memory::host;
  std::array<Offset, max_rank> extents{1, 1, 1, 1};
  std::array<Offset, max_rank> strides{};

  constexpr Offset size() const { return extents[0] * extents[1] * extents[2] * extents[3]; }

  constexpr T& operator[](Offset k) const {
    Offset position = 0;
    for (std::size_t axis = max_rank - 1; axis > 0; --axis) {
      if (extents[axis] > 1) {
        position += k % extents[axis] * strides[axis];
        k /= extents[axis];
      }
    }
    return data[position + k * strides[0]];
  }
};

/// Describes a Kokkos view, an Eigen matrix or map, a `std::mdspan` or a contiguous range.
template <class A> auto strided(A& array) {
  const auto describe = [](auto* data, std::size_t rank, const auto& extent, const auto& stride) {
    Strided<std::remove_pointer_t<decltype(data)>> result{.data = data, .memory = memory_of_container<A>()};
    for (std::size_t axis = 0; axis < rank; ++axis) {
      result.extents.at(axis) = static_cast<Offset>(extent(axis));
      result.strides.at(axis) = static_cast<Offset>(stride(axis));
    }
    return result;
  };
  if constexpr (Kokkos::is_view<std::remove_const_t<A>>::value) {
    return describe(
        array.data(), A::traits::rank, [&](auto k) { return array.extent(k); },
        [&](auto k) { return array.stride(k); });
  } else if constexpr (requires { array.data_handle(); }) {
    return describe(
        array.data_handle(), A::rank(), [&](auto k) { return array.extent(k); },
        [&](auto k) { return array.stride(k); });
  } else if constexpr (requires { array.rowStride(); }) {
    return describe(
        array.data(), 2, [&](auto k) { return k == 0 ? array.rows() : array.cols(); },
        [&](auto k) { return k == 0 ? array.rowStride() : array.colStride(); });
  } else {
    return describe(std::data(array), 1, [&](auto) { return std::size(array); }, [](auto) { return 1; });
  }
}

/// The entries, packed on the host.
template <class T> HostArray<std::remove_const_t<T>> pack(const Strided<T>& from) {
  const auto gather = [&]<Memory Where>(const Array<std::remove_const_t<T>, Where>& packed) {
    auto* const to = packed.data();
    for_each_index("partita::pack_strided", Where, from.size(), KOKKOS_LAMBDA(Offset k) { to[k] = from[k]; });
    return packed.on_host();
  };
  return from.memory == Memory::host ? gather(HostArray<std::remove_const_t<T>>("packed", from.size()))
                                     : gather(Array<std::remove_const_t<T>>("packed", from.size()));
}

/// Writes packed values to the entries, leaving the gaps between them alone.
template <class T> void unpack(const HostArray<T>& packed, const Strided<T>& to) {
  const Array<T> staged = to.memory == Memory::host ? Array<T>() : packed.on_device();
  const T* const from = to.memory == Memory::host ? packed.data() : staged.data();
  for_each_index("partita::unpack_strided", to.memory, to.size(), KOKKOS_LAMBDA(Offset k) { to[k] = from[k]; });
  fence(to.memory);
}

}  // namespace partita
