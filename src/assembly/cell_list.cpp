#include "cell_list.hpp"

namespace partita::detail {
namespace {

/// The first list holds the cells with ghost rows.
Jagged<LocalId> by_first_row(const CellDofs& cells) {
  constexpr LocalId rows_per_bucket = 64;
  const LocalId own = cells.partition().nodes().own_size();
  const HostArray<LocalId> buckets("cell buckets", cells.own_cell_count());
  for_each_on_host("partita::bucket_cells", buckets.size(), [&](Offset cell) {
    LocalId lowest = own;
    LocalId highest = 0;
    for (const LocalId node : cells.nodes_of(static_cast<LocalId>(cell))) {
      lowest = std::min(lowest, node);
      highest = std::max(highest, node);
    }
    buckets[cell] = highest >= own ? 0 : 1 + lowest / rows_per_bucket;
  });
  return group<LocalId>(own / rows_per_bucket + 2, std::ssize(buckets), [&](Range some, const auto& emit) {
    for (auto cell = static_cast<LocalId>(some.begin); cell < some.end; ++cell) {
      emit(buckets[cell], cell);
    }
  });
}

std::pair<int, int> shape_of(const Coupling& set, LocalId cell) {
  return {set.rows.nodes_of(cell).size(), set.columns.nodes_of(cell).size()};
}

/// As `by_first_row`, but the first list, and all the others as one, are sorted by shape.
Jagged<LocalId> in_order_of_assembly(const Coupling& set) {
  Jagged<LocalId> order = by_first_row(set.rows);
  const auto shape = [&](LocalId cell) { return shape_of(set, cell); };
  if (!std::ranges::all_of(std::views::iota(0, set.rows.own_cell_count()),
                           [&](LocalId cell) { return shape(cell) == shape(0); })) {
    std::ranges::stable_sort(order[0], {}, shape);
    std::ranges::stable_sort(std::span(order.values).subspan(order.offsets[1]), {}, shape);
  }
  return order;
}

}  // namespace

CellList::CellList(std::span<const Coupling> sets) {
  Offset count = 0;
  std::vector<Jagged<LocalId>> orders;
  for (const Coupling& set : sets) {
    count += std::ssize(orders.emplace_back(in_order_of_assembly(set)).values);
  }
  cells = {"cells", narrow<LocalId>(count, "the number of one rank's cells")};
  for (std::size_t set = 0; set < sets.size(); ++set) {
    add_stages(set, sets[set], orders[set][0]);
  }
  border_stages = stages.size();
  for (std::size_t set = 0; set < sets.size(); ++set) {
    add_stages(set, sets[set], std::span(orders[set].values).subspan(orders[set].offsets[1]));
  }
  orders.clear();

  row_nodes = copy_nodes(sets, &Coupling::rows, &CellStage::first_row, &CellStage::rows);
  const bool is_square = std::ranges::all_of(
      sets, [](const Coupling& set) { return set.rows.nodes().host.data() == set.columns.nodes().host.data(); });
  column_nodes =
      is_square ? row_nodes : copy_nodes(sets, &Coupling::columns, &CellStage::first_column, &CellStage::columns);
  for (CellStage& stage : stages) {
    stage.first_column = is_square ? stage.first_row : stage.first_column;
    stage.first_position = std::exchange(positions, positions + stage.cells.size() * stage.rows * stage.columns);
  }
}

void CellList::add_stages(std::size_t set, const Coupling& coupling, std::span<const LocalId> some) {
  Offset first = stages.empty() ? 0 : stages.back().cells.end;
  std::span<LocalId> rest = cells.span().subspan(first, some.size());
  std::ranges::copy(some, rest.begin());
  const auto shape = [&](LocalId cell) { return shape_of(coupling, cell); };
  while (!rest.empty()) {
    const auto [rows, columns] = shape(rest.front());
    const Offset count = std::ranges::upper_bound(rest, shape(rest.front()), {}, shape) - rest.begin();
    stages.push_back({.set = set, .rows = rows, .columns = columns, .cells = {.begin = first, .end = first + count}});
    first += count;
    rest = rest.subspan(count);
  }
}

/// Also sets each stage's `first`.
HostArray<LocalId> CellList::copy_nodes(std::span<const Coupling> sets, CellDofs Coupling::* side,
                                        Offset CellStage::* first, int CellStage::* count) {
  Offset total = 0;
  for (CellStage& stage : stages) {
    stage.*first = std::exchange(total, total + stage.cells.size() * stage.*count);
  }
  const HostArray<LocalId> nodes("cell nodes",
                                 narrow<LocalId>(total, "the number of nodes in all of one rank's cells"));
  for (const CellStage& stage : stages) {
    const CellDofs& dofs = sets[stage.set].*side;
    for_each_range("partita::copy_cells", stage.cells.size(), [&](Range some) {
      const auto copy = [&](auto size) {
        for (Offset k = some.begin; k < some.end; ++k) {
          std::copy_n(dofs.nodes_of(cells[stage.cells.begin + k]).data(), int{size},
                      nodes.data() + stage.*first + k * size);
        }
      };
      with_shape(stage, [&](auto rows, auto columns) { count == &CellStage::rows ? copy(rows) : copy(columns); });
    });
  }
  return nodes;
}

}  // namespace partita::detail
