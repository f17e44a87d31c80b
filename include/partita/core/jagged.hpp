#pragma once

#include <partita/core/loops.hpp>
#include <partita/core/memory.hpp>
#include <partita/core/types.hpp>

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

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

/// Sorts items into `count` lists, keeping their order, and returns the lists' offsets. `visit(part, emit)` is called
/// twice on each of `parts` threads, and must call `emit(list, write)` for the same items both times. Between the two
/// comes `make_room(total)`, and in the second `write(place)`.
Buffer<Offset> counting_sort(Offset count, int parts, const auto& make_room, const auto& visit) {
  // The last part counts in the offsets themselves, and so leaves them right.
  std::vector<Buffer<Offset>> cursors(parts);
  for_each_part("partita::count_items", parts, [&](int part) {
    cursors[part].assign(count + 1, 0);
    visit(part, [next = cursors[part].data() + 1](Offset list, const auto&) { ++next[list]; });
  });
  Offset total = 0;
  for (Offset list = 1; list <= count; ++list) {
    for (Buffer<Offset>& next : cursors) {
      total += std::exchange(next[list], total);
    }
  }
  make_room(total);
  for_each_part("partita::place_items", parts, [&](int part) {
    visit(part, [next = cursors[part].data() + 1](Offset list, const auto& write) { write(next[list]++); });
  });
  return std::move(cursors.back());
}

/// Sorts values into `count` lists, keeping their order. `visit(some, emit)` is called twice for each thread's range
/// of the `items`, and must call `emit(list, value)` for the same values both times.
template <Plain T> Jagged<T> group(Offset count, Offset items, const auto& visit) {
  const int parts = thread_count(items, count);
  Jagged<T> lists;
  const auto make_room = [&](Offset total) { lists.values = buffer_to_fill<T>(total); };
  lists.offsets = counting_sort(count, parts, make_room, [&](int part, const auto& emit) {
    visit(even_share(items, parts, part), [emit, values = lists.values.data()](Offset list, const T& value) {
      emit(list, [&](Offset place) { values[place] = value; });
    });
  });
  return lists;
}

/// The same on one thread, with `visit(emit)`.
template <Plain T> Jagged<T> group(Offset count, const auto& visit) {
  return group<T>(count, 1, [&](Range, const auto& emit) { visit(emit); });
}

/// Sorts a container and drops its repeats.
void sort_and_deduplicate(auto& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

}  // namespace partita
