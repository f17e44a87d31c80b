#pragma once

#include <partita/core/error.hpp>
#include <partita/core/types.hpp>

#include <algorithm>
#include <array>
#include <span>

namespace partita {

/// Names a node: one 64-bit number, or an unordered set of up to four, such as the ends of an edge.
class Key {
public:
  Key() = default;
  explicit(false) Key(std::int64_t number) { parts_.fill(number); }
  Key(std::initializer_list<std::int64_t> numbers) : Key(std::span(numbers)) {}
  explicit Key(std::span<const std::int64_t> numbers) {
    if (numbers.empty() || numbers.size() > parts_.size()) {
      throw LocalError("a key has one to four numbers, not {}", numbers.size());
    }
    parts_.fill(std::ranges::max(numbers));
    std::ranges::copy(numbers, parts_.begin());
    std::ranges::sort(parts_);
    std::ranges::fill(std::ranges::unique(parts_), std::ranges::max(numbers));
  }

  /// Its numbers, ascending.
  std::span<const std::int64_t> numbers() const { return {parts_.begin(), std::ranges::max_element(parts_) + 1}; }
  std::uint64_t hash() const { return hash_of(parts_[0], parts_[1], parts_[2], parts_[3]); }
  auto operator<=>(const Key&) const = default;

private:
  std::array<std::int64_t, 4> parts_{};  // The largest repeats to the end.
};

}  // namespace partita
