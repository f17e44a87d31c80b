#include <partita/assembly/detail/cell_plan.hpp>

#include "../sparse/shipment.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <numeric>

namespace partita::detail {
namespace {

/// Cells as the pattern sees them.
struct CellList {
  void add(LocalId cell, std::span<const LocalId> row_nodes, std::span<const LocalId> column_nodes) {
    records.push_back({.first_position = positions,
                       .first_row = std::ssize(rows),
                       .cell = cell,
                       .rows = narrow<std::int16_t>(row_nodes.size(), "the number of a cell's nodes"),
                       .columns = narrow<std::int16_t>(column_nodes.size(), "the number of a cell's nodes")});
    rows.append_range(row_nodes);
    column_lists.push_back(column_nodes.data() == row_nodes.data() ? nullptr : column_nodes.data());
    positions += std::ssize(row_nodes) * std::ssize(column_nodes);
  }

  const LocalId* columns_of(Offset record) const {
    return column_lists[record] != nullptr ? column_lists[record] : rows.data() + records[record].first_row;
  }

  Buffer<CellRecord> records;
  Buffer<LocalId> rows;
  /// Null where they are the rows, whose copy here is in the order of the sweeps.
  Buffer<const LocalId*> column_lists;
  Offset positions = 0;
};

/// Calls `use(count)`, with a constant for the commonest cells, so that its loops unroll.
[[gnu::always_inline]] inline void with_node_count(int count, const auto& use) {
  count == 4 ? use(std::integral_constant<int, 4>{}) : count == 8 ? use(std::integral_constant<int, 8>{}) : use(count);
}

/// The pattern of the cells, and their positions. Visiting the columns in ascending order
/// fills each row in order, so nothing is sorted or searched. Gives nothing if `Position` is too small.
template <class Position>
std::optional<CsrPattern> find_pattern(const CellList& cells, LocalId row_count, LocalId column_count,
                                       HostArray<Position>& positions) {
  struct Use {
    LocalId record;
    int column;
  };
  struct RowState {
    LocalId last_column = absent;
    LocalId length = 0;
  };
  positions = {"element positions", cells.positions};
  const HostArray<Offset> offsets("row offsets", Offset{row_count} + 1);
  {
    const auto uses = group<Use>(column_count, [&](const auto& emit) {
      for (LocalId k = 0; k < std::ssize(cells.records); ++k) {
        for (int j = 0; j < cells.records[k].columns; ++j) {
          emit(cells.columns_of(k)[j], {.record = k, .column = j});
        }
      }
    });
    const Offset last_use = std::ssize(uses.values) - 1;
    std::vector<RowState> states(row_count);
    RowState* __restrict const state_of = states.data();
    for (LocalId column = 0; column < column_count; ++column) {
      for (Offset k = uses.offsets[column]; k < uses.offsets[column + 1]; ++k) {
        __builtin_prefetch(&cells.records[uses.values[std::min(k + 32, last_use)].record]);
        const CellRecord& coming = cells.records[uses.values[std::min(k + 16, last_use)].record];
        __builtin_prefetch(cells.rows.data() + coming.first_row);
        __builtin_prefetch(positions.data() + coming.first_position, 1);
        const Use use = uses.values[k];
        const CellRecord record = cells.records[use.record];
        const LocalId* __restrict const rows = cells.rows.data() + record.first_row;
        Position* __restrict const place = positions.data() + record.first_position + Offset{use.column} * record.rows;
        with_node_count(record.rows, [&](auto count) {
          for (int i = 0; i < count; ++i) {
            RowState& state = state_of[rows[i]];
            const LocalId length = state.length + static_cast<LocalId>(state.last_column != column);
            state = {.last_column = column, .length = length};
            place[i] = static_cast<Position>(length - 1);
          }
        });
      }
    }
    offsets[0] = 0;
    for (LocalId row = 0; row < row_count; ++row) {
      if (states[row].length > Offset{std::numeric_limits<Position>::max()} + 1) {
        return std::nullopt;
      }
      offsets[row + 1] = offsets[row] + states[row].length;
    }
  }
  const HostArray<LocalId> indices("columns", offsets[row_count]);
  for (const auto [k, record] : std::views::enumerate(cells.records)) {
    const LocalId* const column_nodes = cells.columns_of(k);
    for (int i = 0; i < record.rows; ++i) {
      LocalId* __restrict const row = indices.data() + offsets[cells.rows[record.first_row + i]];
      const Position* const place = positions.data() + record.first_position + i;
      with_node_count(record.columns, [&](auto count) {
        for (int j = 0; j < count; ++j) {
          row[place[j * record.rows]] = column_nodes[j];
        }
      });
    }
  }
  return CsrPattern{.columns = column_count, .offsets = Mirrored(offsets), .indices = Mirrored(indices)};
}

void require_one_system(std::span<const Coupling> sets) {
  const auto require_same_nodes = [](const Partition& a, const Partition& b) {
    if (a.fingerprint() != b.fingerprint() || a.block_size() != b.block_size() ||
        !std::ranges::equal(a.ghost_nodes(), b.ghost_nodes())) {
      throw LocalError("the sets of cells of one matrix must share a partition, ghosts included");
    }
  };
  for (const auto& [rows, columns] : sets) {
    require_same_nodes(rows.partition(), sets.front().rows.partition());
    require_same_nodes(columns.partition(), sets.front().columns.partition());
    if (rows.own_cell_count() != columns.own_cell_count()) {
      throw LocalError("{} cells give the rows, but {} the columns", rows.own_cell_count(), columns.own_cell_count());
    }
  }
}

/// The cells with ghost rows, and then the others by their first row, so that assembly sweeps over the matrix once.
Jagged<LocalId> in_assembly_order(const CellDofs& cells) {
  constexpr LocalId rows_per_bucket = 64;
  const LocalId own = cells.partition().nodes().own_size();
  Buffer<LocalId> buckets(cells.own_cell_count());
  for (LocalId cell = 0; cell < std::ssize(buckets); ++cell) {
    const auto nodes = cells.nodes_of(cell);
    buckets[cell] = nodes.empty() || std::ranges::max(nodes) >= own ? 0 : 1 + std::ranges::min(nodes) / rows_per_bucket;
  }
  return group<LocalId>(own / rows_per_bucket + 2, [&](const auto& emit) {
    for (LocalId cell = 0; cell < std::ssize(buckets); ++cell) {
      emit(buckets[cell], cell);
    }
  });
}

/// The same cells, where a ghost that repeats another local node, as on a periodic grid, gives way to that node.
/// Collective.
CellDofs without_aliases(const CellDofs& cells) {
  const Partition& partition = cells.partition();
  const IdMap ids = partition.map(Memory::host);
  const auto canonical = [&](LocalId node) { return ids.local_node(ids.global_node(node)); };
  const auto ghosts = std::views::iota(ids.own_nodes, partition.nodes().local_size());
  if (all_reduce(partition.comm(), std::ranges::equal(ghosts, ghosts, {}, canonical), Op::min)) {
    return cells;
  }
  return {partition,
          {.offsets = {std::from_range, cells.offsets().host},
           .values = {std::from_range, cells.nodes().host | std::views::transform(canonical)}},
          cells.cell_count() - cells.own_cell_count()};
}

const Coupling& first_of(std::span<const Coupling> sets) {
  if (sets.empty()) {
    throw Error("an assembler needs at least one set of cells");
  }
  return sets.front();
}

}  // namespace

CellPlan::CellPlan(std::span<const Coupling> sets)
    : rows(first_of(sets).rows.partition()), columns(sets.front().columns.partition()), colourings_(2 * sets.size()) {
  const Phase phase("element set-up");
  const Communicator& comm = rows.comm();
  const LocalId row_count = rows.nodes().local_size();
  const std::vector<CellDofs> column_cells(std::from_range, sets | std::views::transform(&Coupling::columns) |
                                                                std::views::transform(without_aliases));
  CellList cells;
  std::vector<Jagged<LocalId>> orders;
  const auto add_stages = [&](const auto& choose) {
    for (std::size_t set = 0; set < sets.size(); ++set) {
      const Offset first = std::ssize(cells.records);
      for (const LocalId cell : choose(orders[set])) {
        cells.add(cell, sets[set].rows.nodes_of(cell), column_cells[set].nodes_of(cell));
      }
      stages.push_back({.set = set, .records = {.begin = first, .end = std::ssize(cells.records)}});
    }
  };
  const Shipment shipment(rows, columns, agree(comm, [&] {
                            require_one_system(sets);
                            orders.assign_range(sets | std::views::transform([](const Coupling& set) {
                                                  return in_assembly_order(set.rows);
                                                }));
                            add_stages([](const Jagged<LocalId>& order) { return order[0]; });
                            HostArray<LocalId> unused;
                            return find_pattern(cells, row_count, columns.nodes().local_size(), unused).value();
                          }));
  columns = shipment.columns;

  delivery = shipment.delivery(agree(comm, [&] {
    // What other ranks add here counts as cells of one entry.
    std::size_t record_count = shipment.arrivals.size();
    std::size_t node_count = record_count;
    for (const Coupling& set : sets) {
      record_count += set.rows.own_cell_count();
      node_count += set.rows.nodes().host.size();
    }
    cells.records.reserve(narrow<LocalId>(record_count, "the number of one rank's cells"));
    cells.column_lists.reserve(record_count);
    cells.rows.reserve(node_count);
    add_stages([](const Jagged<LocalId>& order) { return std::span(order.values).subspan(order.offsets[1]); });
    for (const Shipment::Entry& entry : shipment.arrivals) {
      cells.add(absent, {&entry.row, 1}, {&entry.column, 1});
    }
    const auto try_positions = [&]<class Position>(Mirrored<Position>& table) {
      HostArray<Position> positions;
      auto found = find_pattern(cells, row_count, columns.nodes().local_size(), positions);
      table = found ? Mirrored(positions) : Mirrored<Position>();
      return found;
    };
    const CsrPattern all =
        try_positions(short_positions).or_else([&] { return try_positions(long_positions); }).value();
    const LocalId own_rows = rows.nodes().own_size();
    offsets = all.offsets;
    pattern = {.columns = all.columns,
               .offsets = all.offsets.first(own_rows + 1),
               .indices = all.indices.first(all.offsets.host[own_rows])};

    Buffer<LocalId> arrival_positions;
    for (const auto [row, column] : shipment.arrivals) {
      arrival_positions.push_back(narrow<LocalId>(pattern.seek(row, column), "the position of a block"));
    }
    for (const CellRecord& record : cells.records) {
      largest_element =
          std::max({largest_element, record.rows * rows.block_size(), record.columns * columns.block_size()});
    }
    records = Mirrored(HostArray<CellRecord>(std::move(cells.records)));
    row_nodes = Mirrored(HostArray<LocalId>(std::move(cells.rows)));
    return arrival_positions;
  }));
  largest_element = all_reduce(comm, largest_element, Op::max);
}

const CellColouring& CellPlan::colouring(std::size_t stage) const {
  if (auto& known = colourings_[stage]) {
    return *known;
  }
  const Range all = stages[stage].records;
  // NOLINTNEXTLINE(readability-static-accessed-through-instance): it is static in Kokkos 3 only.
  const Offset chunk_size = on_gpu ? 1 : ExecutionSpace().concurrency() == 1 ? all.size() : 256;
  Buffer<Range> waiting;
  for (Offset first = all.begin; first < all.end; first += chunk_size) {
    waiting.push_back({.begin = first, .end = std::min(first + chunk_size, all.end)});
  }
  const auto rows_of = [&](Range chunk) {
    const CellRecord& last = records.host[chunk.end - 1];
    return std::span(row_nodes.host.data() + records.host[chunk.begin].first_row,
                     row_nodes.host.data() + last.first_row + last.rows);
  };
  // Each round greedily takes the chunks whose rows it has not touched yet.
  Buffer<Range> chunks;
  std::vector<Offset> starts{0};
  std::vector<std::size_t> last_round(rows.nodes().local_size(), 0);
  while (!waiting.empty()) {
    std::erase_if(waiting, [&](Range chunk) {
      if (std::ranges::any_of(rows_of(chunk), [&](LocalId row) { return last_round[row] == starts.size(); })) {
        return false;
      }
      std::ranges::for_each(rows_of(chunk), [&](LocalId row) { last_round[row] = starts.size(); });
      chunks.push_back(chunk);
      return true;
    });
    starts.push_back(std::ssize(chunks));
  }
  return colourings_[stage].emplace(std::move(starts), Array<Range>("cell chunks", chunks));
}

}  // namespace partita::detail
