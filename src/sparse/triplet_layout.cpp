#include "triplet_layout.hpp"

#include "row_collector.hpp"

#include <partita/core/profile.hpp>

namespace partita::detail {
namespace {

GlobalId node_of(GlobalId id, int block_size) { return block_size == 1 ? id : id / block_size; }

Buffer<LocalId> first_ids(std::size_t count) {
  Buffer<LocalId> ids(count);
  std::ranges::iota(ids, 0);
  return ids;
}

}  // namespace

TripletLayout::TripletLayout(Partition rows, Partition columns, const Ids& ids)
    : structure_{.rows = std::move(rows), .columns = std::move(columns)}, given_(ids.count) {
  const Phase phase("triplet set-up");
  const Buffer<Place> arrived = send_to_owners(ids);
  agree(structure_.rows.comm(), [&] { find_targets(ids, arrived); });
}

/// Also finds the ghost columns.
Buffer<TripletLayout::Place> TripletLayout::send_to_owners(const Ids& ids) {
  const Partition& rows = structure_.rows;
  Partition& columns = structure_.columns;
  const auto note_column = [own = columns.map(Memory::host)](GlobalId column, Buffer<GlobalId>& ghosts) {
    if (const GlobalId node = node_of(column, own.block_size); own.own_node(node) == absent) {
      ghosts.push_back(node);
    }
  };
  const int parts = thread_count(ids.count);
  std::vector<Buffer<LocalId>> leaving_by_part(parts);
  std::vector<Buffer<GlobalId>> ghosts_by_part(parts);
  const auto survey = [&, all_rows = Range{.end = rows.global_size()},
                       all_columns = Range{.end = columns.global_size()}](int part) {
    const IdMap own = rows.map(Memory::host);
    const Range share = even_share(narrow<LocalId>(ids.count, "the number of one rank's triplets"), parts, part);
    for (auto k = static_cast<LocalId>(share.begin); k < share.end; ++k) {
      const GlobalId row = ids.rows[k];
      const GlobalId column = ids.columns[k];
      if (!all_rows.contains(row) || !all_columns.contains(column)) {
        if (!ids.skips_negative || std::min(row, column) >= 0) {
          throw LocalError("entry ({}, {}) is outside the {} by {} matrix", row, column, all_rows.end, all_columns.end);
        }
      } else if (own.own_node(node_of(row, own.block_size)) == absent) {
        leaving_by_part[part].push_back(k);
      } else {
        note_column(column, ghosts_by_part[part]);
      }
    }
  };
  const Buffer<GlobalId> leaving_rows = agree(rows.comm(), [&] {
    for_each_part("partita::survey_triplets", parts, survey);
    leaving_ = Mirrored(joined("leaving triplets", std::move(leaving_by_part)));
    return Buffer<GlobalId>(std::from_range, leaving_.host | std::views::transform([&](LocalId k) {
                                               return node_of(ids.rows[k], rows.block_size());
                                             }));
  });

  const Route route(rows.comm(), rows.find_owners(leaving_rows));
  Buffer<Place> arrived =
      route.send([&](Offset k) { return Place{ids.rows[leaving_.host[k]], ids.columns[leaving_.host[k]]}; });
  Buffer<GlobalId> ghosts(std::from_range, ghosts_by_part | std::views::join);
  for (const GlobalId column : arrived | std::views::values) {
    note_column(column, ghosts);
  }
  sort_and_deduplicate(ghosts);
  columns = columns.with_ghosts(ghosts);
  delivery_.emplace(route, first_ids(arrived.size()), first_ids(leaving_rows.size()));
  return arrived;
}

/// A triplet's target is first its column, then its place within its row, and last its place among all values.
void TripletLayout::find_targets(const Ids& ids, std::span<const Place> arrived) {
  const IdMap row_ids = structure_.rows.map(Memory::host);
  const IdMap column_ids = structure_.columns.map(Memory::host);
  const BlockShape block{.rows = row_ids.block_size, .columns = column_ids.block_size};
  const auto count = narrow<LocalId>(ids.count + std::ssize(arrived), "the number of one rank's triplets");
  const auto place_of = [ids, arrived](Offset k) {
    return k < ids.count ? Place{ids.rows[k], ids.columns[k]} : arrived[k - ids.count];
  };
  const auto own_row = [row_ids](Place place) {
    return std::min(place[0], place[1]) < 0 ? absent : row_ids.own_node(node_of(place[0], row_ids.block_size));
  };

  targets_ = {"triplet targets", count};
  LocalId* const targets = targets_.data();
  for_each_on_host("partita::triplet_columns", count, [=](Offset k) {
    targets[k] =
        own_row(place_of(k)) == absent ? absent : column_ids.local_node(node_of(place_of(k)[1], block.columns));
  });
  {
    const auto by_row = group<LocalId>(row_ids.own_nodes, count, [=](Range some, const auto& emit) {
      for (auto k = static_cast<LocalId>(some.begin); k < some.end; ++k) {
        if (targets[k] != absent) {
          emit(row_ids.own_node(node_of(place_of(k)[0], block.rows)), k);
        }
      }
    });
    const PatternSize size{
        .rows = row_ids.own_nodes, .columns = structure_.columns.nodes().local_size(), .entries = count / block.size()};
    structure_.pattern =
        collect_pattern("partita::triplet_pattern", thread_count(count, size.columns), size,
                        [&](int, Range rows, RowCollector& collector) {
                          for (auto row = static_cast<LocalId>(rows.begin); row < rows.end; ++row) {
                            collector.collect(row, [&](const auto& add) {
                              std::ranges::for_each(by_row[row], [&](LocalId k) { add(targets[k]); });
                            });
                            for (const auto place = collector.places(); const LocalId k : by_row[row]) {
                              targets[k] = place(targets[k]);
                            }
                          }
                        });
  }
  narrow<LocalId>(value_count(), "the number of entries that one rank assembles from triplets");

  reaches_ = {"triplet reaches", (count + batch_size - 1) / batch_size};
  const int parts = thread_count(count);
  for_each_part("partita::triplet_targets", parts,
                [=, this, offsets = structure_.pattern.offsets.host.data()](int part) {
                  const Range batches = even_share(std::ssize(reaches_), parts, part);
                  for (Offset batch = batches.begin; batch < batches.end; ++batch) {
                    Range reach{.begin = value_count(), .end = 0};
                    for (Offset k = batch * batch_size; k < std::min<Offset>((batch + 1) * batch_size, count); ++k) {
                      if (targets[k] != absent) {
                        const auto [row, column] = place_of(k);
                        Offset target = offsets[row_ids.own_node(node_of(row, block.rows))] + targets[k];
                        if (block.size() > 1) {
                          target = (target * block.rows + row % block.rows) * block.columns + column % block.columns;
                        }
                        targets[k] = static_cast<LocalId>(target);
                        reach = {.begin = std::min(reach.begin, target), .end = std::max(reach.end, target + 1)};
                      }
                    }
                    reaches_[batch] = reach;
                  }
                });
}

Offset TripletLayout::value_count() const {
  return structure_.pattern.size() * structure_.rows.block_size() * structure_.columns.block_size();
}

const TripletLayout::Sources& TripletLayout::sources() const {
  if (sources_) {
    return *sources_;
  }
  Jagged<LocalId> lists = group<LocalId>(value_count(), std::ssize(targets_), [&](Range some, const auto& emit) {
    for (auto k = static_cast<LocalId>(some.begin); k < some.end; ++k) {
      if (targets_[k] != absent) {
        emit(targets_[k], k);
      }
    }
  });
  return sources_.emplace(Mirrored(HostArray<Offset>(std::move(lists.offsets))),
                          Mirrored(HostArray<LocalId>(std::move(lists.values))));
}

}  // namespace partita::detail
