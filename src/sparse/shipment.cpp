#include "shipment.hpp"

#include <numeric>

namespace partita::detail {
namespace {

/// `describe(row, column)` for each entry in a ghost row.
auto ghost_entries(const Partition& rows, const CsrPattern& pattern, const auto& describe) {
  Buffer<decltype(describe(0, 0))> items;
  for (LocalId row = rows.nodes().own_size(); row < pattern.rows(); ++row) {
    for (const LocalId column : pattern.columns_in(pattern.row(row))) {
      items.push_back(describe(row, column));
    }
  }
  return items;
}

}  // namespace

Shipment::Shipment(const Partition& rows, Partition old_columns, const CsrPattern& pattern)
    : route(rows.comm(),
            ghost_entries(rows, pattern,
                          [ids = rows.nodes().map(Memory::host)](LocalId row, LocalId) { return ids.owner(row); })),
      columns(std::move(old_columns)) {
  const IdMap row_ids = rows.map(Memory::host);
  const auto leaving = ghost_entries(rows, pattern, [&, ids = columns.map(Memory::host)](LocalId row, LocalId column) {
    return std::array{row_ids.global_node(row), ids.global_node(column)};
  });
  const auto arrived = route.send([&](Offset k) { return leaving[k]; });
  columns = columns.with_more_ghosts(Buffer<GlobalId>(std::from_range, arrived | std::views::values));
  const IdMap column_ids = columns.map(Memory::host);
  for (const auto [row, column] : arrived) {
    arrivals.push_back({.row = row_ids.own_node(row), .column = column_ids.local_node(column)});
  }
}

StarForest Shipment::delivery(std::span<const LocalId> positions) const {
  Buffer<LocalId> items(route.order().size());
  std::ranges::iota(items, 0);
  return {route, positions, items};
}

}  // namespace partita::detail
