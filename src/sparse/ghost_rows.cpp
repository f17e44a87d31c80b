#include "ghost_rows.hpp"

namespace partita::detail {

GhostRows::GhostRows(const Partition& wanted, Partition columns, const CsrPattern& pattern)
    : columns_(std::move(columns)),
      rows_{.offsets = wanted.forest().leaf_offsets(pattern.offsets.host, wanted.nodes().ghost_size()), .values = {}},
      blocks_(wanted.forest().expanded(pattern.offsets.host, rows_.offsets)) {
  // Only the entries that leave are written, so the rest of this array costs nothing.
  Buffer<GlobalId> own(pattern.size());
  const IdMap old_ids = columns_.map(Memory::host);
  for (const LocalId entry : blocks_.root_positions()) {
    own[entry] = old_ids.global_node(pattern.indices.host[entry]);
  }
  Buffer<GlobalId> fetched(rows_.offsets.back());
  blocks_.broadcast(own, fetched);
  columns_ = columns_.with_more_ghosts(fetched);
  rows_.values.assign_range(fetched | std::views::transform([ids = columns_.map(Memory::host)](GlobalId node) {
                              return ids.local_node(node);
                            }));
}

std::pair<Partition, CsrPattern> without_unused_ghosts(const Partition& columns, const CsrPattern& pattern) {
  const LocalId own = columns.nodes().own_size();
  Buffer<LocalId> new_ids(columns.ghost_nodes().size(), absent);
  for (LocalId row = 0; row < pattern.rows(); ++row) {
    for (const LocalId column : pattern.columns_in({.begin = pattern.seek(row, own), .end = pattern.row(row).end})) {
      new_ids[column - own] = 0;
    }
  }
  Buffer<GlobalId> ghosts;
  for (const auto [id, node] : std::views::zip(new_ids, columns.ghost_nodes())) {
    if (id != absent) {
      id = own + static_cast<LocalId>(ghosts.size());
      ghosts.push_back(node);
    }
  }
  CsrPattern result = pattern;
  if (ghosts.size() < new_ids.size()) {
    const HostArray<LocalId> indices("columns", pattern.size());
    for_each_range("partita::drop_ghosts", indices.size(), [&](Range entries) {
      std::ranges::transform(pattern.columns_in(entries), indices.begin() + entries.begin,
                             [&](LocalId column) { return column < own ? column : new_ids[column - own]; });
    });
    result = {
        .columns = own + static_cast<LocalId>(ghosts.size()), .offsets = pattern.offsets, .indices = Mirrored(indices)};
  }
  return {columns.with_ghosts(ghosts), result};
}

}  // namespace partita::detail
