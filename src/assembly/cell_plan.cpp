#include <partita/assembly/detail/cell_plan.hpp>

#include "../sparse/row_collector.hpp"
#include "../sparse/shipment.hpp"
#include "cell_list.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <numeric>

namespace partita::detail {
namespace {

/// Finds the rows of the pattern one by one, each from the cells that have it.
class PatternFinder {
public:
  PatternFinder(const CellList& cells, LocalId rows)
      : cells_(&cells),
        uses_(group<LocalId>(rows, std::ssize(cells.row_nodes),
                             [nodes = cells.row_nodes.data()](Range some, const auto& emit) {
                               for (auto use = static_cast<LocalId>(some.begin); use < some.end; ++use) {
                                 emit(nodes[use], use);
                               }
                             })) {}

  /// The pattern of the rows from `first_row` on, with their `extras` as further columns. Unless `positions` is
  /// null, it gets each element entry's place within its row.
  template <class Position>
  CsrPattern find(LocalId first_row, LocalId columns, const Jagged<LocalId>* extras, Position* positions) const {
    const auto rows = static_cast<LocalId>(uses_.size());
    const Offset work = first_row == 0 ? cells_->positions : 0;
    const PatternSize size{.rows = rows, .columns = columns, .entries = std::min(work, Offset{64} * rows)};
    return collect_pattern(
        "partita::find_pattern", thread_count(work, columns), size, [&](int, Range some, RowCollector& collector) {
          for (LocalId row = std::max(first_row, static_cast<LocalId>(some.begin)); row < some.end; ++row) {
            collector.collect(row, [&](const auto& add) {
              for_each_use(row, [&](const LocalId* nodes, auto count, Offset) {
                for (int k = 0; k < count; ++k) {
                  add(nodes[k]);
                }
              });
              std::ranges::for_each(extras != nullptr ? (*extras)[row] : std::span<const LocalId>(), add);
            });
            if (positions != nullptr) {
              for_each_use(row,
                           [positions, place = collector.places()](const LocalId* nodes, auto count, Offset first) {
                             for (int k = 0; k < count; ++k) {
                               positions[first + k] = static_cast<Position>(place(nodes[k]));
                             }
                           });
            }
          }
        });
  }

private:
  /// Calls `visit(column nodes, their count, first position)` for each row of an element matrix that adds to `row`.
  [[gnu::always_inline]] void for_each_use(LocalId row, const auto visit) const {
    const std::span<const LocalId> uses = uses_[row];
    for (auto use = uses.begin(); use != uses.end();) {
      const CellStage stage = *(std::ranges::upper_bound(cells_->stages, *use, {}, &CellStage::first_row) - 1);
      const LocalId* const nodes = cells_->column_nodes.data() + stage.first_column;
      with_shape(stage, [&](auto rows, auto columns) {
        for (const Offset end = stage.first_row + stage.cells.size() * rows; use != uses.end() && *use < end; ++use) {
          const auto within = static_cast<unsigned>(*use - stage.first_row);
          visit(nodes + Offset{within / rows} * columns, columns, stage.first_position + Offset{within} * columns);
        }
      });
    }
  }

  const CellList* cells_;
  /// For each row, its places among the cells' row nodes.
  Jagged<LocalId> uses_;
};

void require_one_system(std::span<const Coupling> sets) {
  for (const auto& [rows, columns] : sets) {
    if (!rows.partition().has_local_ids_of(sets.front().rows.partition()) ||
        !columns.partition().has_local_ids_of(sets.front().columns.partition())) {
      throw LocalError("the sets of cells of one matrix must share a partition, ghosts included");
    }
    if (rows.own_cell_count() != columns.own_cell_count()) {
      throw LocalError("{} cells give the rows, but {} the columns", rows.own_cell_count(), columns.own_cell_count());
    }
  }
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
    : structure{.rows = first_of(sets).rows.partition(), .columns = sets.front().columns.partition()},
      set_count(sets.size()) {
  const Phase phase("element set-up");
  const Partition& rows = structure.rows;
  Partition& columns = structure.columns;
  const Communicator& comm = rows.comm();
  const LocalId own_rows = rows.nodes().own_size();
  const LocalId local_rows = rows.nodes().local_size();
  std::vector<Coupling> plain_sets;
  for (const Coupling& set : sets) {
    plain_sets.emplace_back(set.rows, without_aliases(set.columns));
  }
  const CellList list = agree(comm, [&] {
    require_one_system(sets);
    return CellList(plain_sets);
  });
  const PatternFinder finder = agree(comm, [&] { return PatternFinder(list, local_rows); });

  // The ghost rows go first, since what arrives of them widens the own rows.
  const Shipment shipment(rows, columns, agree(comm, [&] {
                            return finder.find<LocalId>(own_rows, columns.nodes().local_size(), nullptr, nullptr);
                          }));
  columns = shipment.columns;
  delivery = shipment.delivery(agree(comm, [&] {
    const auto arrivals = group<LocalId>(local_rows, [&](const auto& emit) {
      for (const auto [row, column] : shipment.arrivals) {
        emit(row, column);
      }
    });
    const auto find_with = [&]<class Position>(Mirrored<Position>& table) {
      const HostArray<Position> positions("element positions", list.positions);
      CsrPattern found = finder.find(0, columns.nodes().local_size(), &arrivals, positions.data());
      table = Mirrored(positions);
      return found;
    };
    CsrPattern all = find_with(short_positions);
    if (all.longest_row() > 1 + std::numeric_limits<std::uint8_t>::max()) {
      short_positions = {};
      all = find_with(long_positions);
    }
    offsets = all.offsets;
    structure.pattern = {.columns = all.columns,
                         .offsets = all.offsets.first(own_rows + 1),
                         .indices = all.indices.first(all.offsets.host[own_rows])};
    cells = Mirrored(list.cells);
    row_nodes = Mirrored(list.row_nodes);
    return Buffer<LocalId>(std::from_range, shipment.arrivals | std::views::transform([&](Shipment::Entry entry) {
                                              return narrow<LocalId>(all.seek(entry.row, entry.column),
                                                                     "the position of a block");
                                            }));
  }));

  stages = list.stages;
  border_stages = list.border_stages;
  colourings_.resize(stages.size());
  for (const CellStage& stage : stages) {
    largest_element = std::max({largest_element, stage.rows * rows.block_size(), stage.columns * columns.block_size()});
  }
  largest_element = all_reduce(comm, largest_element, Op::max);
}

}  // namespace partita::detail
