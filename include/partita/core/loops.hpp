#pragma once

#include <partita/core/memory.hpp>
#include <partita/core/threads.hpp>
#include <partita/core/types.hpp>

#include <algorithm>
#include <string>

namespace partita {

/// The half-open range `[begin, end)`.
struct Range {
  Offset begin = 0;
  Offset end = 0;

  constexpr Offset size() const { return end - begin; }
  constexpr bool contains(Offset i) const { return begin <= i && i < end; }
  bool operator==(const Range&) const = default;
};

/// Piece `piece` of `[0, total)` cut into `pieces` whose sizes differ by at most one.
constexpr Range even_share(Offset total, Offset pieces, Offset piece) {
  const auto start = [=](Offset k) { return k * (total / pieces) + std::min(k, total % pieces); };
  return {.begin = start(piece), .end = start(piece + 1)};
}

/// The piece of `even_share` that holds `i`.
constexpr Offset even_share_of(Offset total, Offset pieces, Offset i) {
  const Offset small = total / pieces;
  const Offset large_pieces = total % pieces;
  return i < large_pieces * (small + 1) ? i / (small + 1) : (i - large_pieces) / small;
}

/// Cuts `[0, count)` into one range per host thread, and calls `body(range)` on each.
template <class Body> void for_each_range(const char* label, std::integral auto count, const Body& body) {
  const auto total = static_cast<Offset>(count);
  const int parts = thread_count(total);
  for_each_part(label, parts, [&](int part) { body(even_share(total, parts, part)); });
}

/// Calls `body(i)` for each `i` below `count`, on the host's threads.
template <class Body> void for_each_on_host(const char* label, std::integral auto count, const Body& body) {
  for_each_range(label, count, [&body](Range range) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the compiler knows that stores cannot change a copy.
    const Body local = body;
#ifndef __clang__
#pragma GCC ivdep
#endif
    for (Offset i = range.begin; i < range.end; ++i) {
      local(i);
    }
  });
}

/// The same on the processor that reads `memory`.
template <class Body>
void for_each_index(const char* label, Memory memory, std::integral auto count, const Body& body) {
  if constexpr (on_gpu) {
    if (memory == Memory::device) {
      static const std::string name = label;
      using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Offset>>;
      Kokkos::parallel_for(name, Policy(0, static_cast<Offset>(count)), body);
      return;
    }
  }
  for_each_on_host(label, count, body);
}

template <class Body> void for_each_index(const char* label, std::integral auto count, const Body& body) {
  for_each_index(label, Memory::device, count, body);
}

}  // namespace partita
