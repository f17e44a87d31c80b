#pragma once

#include "../row.hpp"

#include <span>
#include <vector>

namespace partita::bench {

/// The rows in lists of equal `key(row)`, in order of first appearance.
std::vector<std::vector<Row>> grouped(std::span<const Row> rows, const auto& key) {
  std::vector<std::vector<Row>> groups;
  for (const Row& row : rows) {
    const auto known = std::ranges::find(groups, key(row), [&](const auto& group) { return key(group.front()); });
    (known == groups.end() ? groups.emplace_back() : *known).push_back(row);
  }
  return groups;
}

/// The rows of one table, in Markdown.
std::string table_of(std::span<const Row> rows);

/// A bar for each row with a target on the most ranks, as SVG.
std::string chart_of(std::span<const Row> rows);

}  // namespace partita::bench
