#pragma once

#include <partita/core/memory.hpp>
#include <partita/core/types.hpp>

#include <algorithm>
#include <ranges>
#include <span>

namespace partita {

/// Lists of any lengths, stored end to end on the host.
template <Plain T> struct Jagged {
  Buffer<Offset> offsets{0};  ///< Where each list starts in `values`, and where the last one ends.
  Buffer<T> values;

  Offset size() const { return std::ssize(offsets) - 1; }

  template <class Self> auto operator[](this Self& self, Offset i) {
    return std::span(self.values.data() + self.offsets[i], self.values.data() + self.offsets[i + 1]);
  }

  template <std::ranges::input_range List = std::initializer_list<T>> void push_back(List&& list) {
    values.append_range(std::forward<List>(list));
    offsets.push_back(std::ssize(values));
  }

  bool operator==(const Jagged&) const = default;
};

/// Sorts values into `count` lists, keeping their order. `visit(emit)` is called twice, and must
/// call `emit(list, value)` for the same values both times.
template <Plain T> Jagged<T> group(Offset count, const auto& visit) {
  Jagged<T> lists{.offsets = Buffer<Offset>(count + 2, 0), .values = {}};
  visit([&](Offset list, const T&) { ++lists.offsets[list + 2]; });
  for (Offset list = 0; list < count; ++list) {
    lists.offsets[list + 2] += lists.offsets[list + 1];
  }
  lists.values.resize(lists.offsets.back());
  visit([&](Offset list, const T& value) { lists.values[lists.offsets[list + 1]++] = value; });
  lists.offsets.pop_back();
  return lists;
}

/// Sorts a container and drops its repeats.
void sort_and_deduplicate(auto& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace partita
