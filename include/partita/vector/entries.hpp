#pragma once

#include <partita/comm/strided.hpp>
#include <partita/partition/partition.hpp>

namespace partita {

/// This rank's share of a distributed sequence, for measuring: a vector's own entries, one component
/// of them, or the caller's own array. Like a span, it must not outlive what it refers to.
template <Scalar T> struct Entries {
  using value_type = T;

  const T* data = nullptr;
  Offset size = 0;
  Offset stride = 1;
  Memory memory = Memory::host;
  const Communicator* comm = nullptr;
  /// Null for the caller's own arrays, which count as laid end to end in rank order.
  const Partition* partition = nullptr;
  /// Which id of each node these are, if not all.
  std::optional<int> component{};

  Entries entries() const { return *this; }
};

/// A `PartitionedVector` or its `Entries`.
template <class X>
concept Measurable = requires(const X& x) { typename decltype(x.entries())::value_type; };

/// The caller's own one-dimensional span, container, Kokkos view or Eigen vector, without a copy.
template <class A> auto own_entries(const Communicator& comm, const A& array) {
  const auto layout = strided(array);
  const auto longest = std::ranges::max_element(layout.extents) - layout.extents.begin();
  if (layout.size() != 0 && layout.extents.at(longest) != layout.size()) {
    throw LocalError("only one-dimensional arrays can be measured");
  }
  return Entries<std::remove_cvref_t<decltype(*layout.data)>>{.data = layout.data,
                                                              .size = layout.size(),
                                                              .stride =
                                                                  layout.size() > 1 ? layout.strides.at(longest) : 1,
                                                              .memory = layout.memory,
                                                              .comm = &comm};
}

}  // namespace partita
