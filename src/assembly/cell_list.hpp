#pragma once

#include <partita/assembly/detail/cell_plan.hpp>

namespace partita::detail {

/// Calls `use(rows, columns)`, with constants for the commonest cells, so that its loops unroll.
[[gnu::always_inline]] inline void with_shape(const CellStage& stage, const auto& use) {
  constexpr std::integral_constant<int, 4> four;
  constexpr std::integral_constant<int, 8> eight;
  const int nodes = stage.rows == stage.columns ? stage.rows : 0;
  nodes == four ? use(four, four) : nodes == eight ? use(eight, eight) : use(stage.rows, stage.columns);
}

/// The own cells of all sets in the order of assembly: first those with ghost rows, and then the others by their first
/// row, so that each stage sweeps over the matrix once.
struct CellList {
  explicit CellList(std::span<const Coupling> sets);

  std::vector<CellStage> stages;
  std::size_t border_stages = 0;
  HostArray<LocalId> cells;
  HostArray<LocalId> row_nodes;
  /// The same array as the rows, if they are the same nodes.
  HostArray<LocalId> column_nodes;
  /// The blocks of all element matrices.
  Offset positions = 0;

private:
  void add_stages(std::size_t set, const Coupling& coupling, std::span<const LocalId> some);
  HostArray<LocalId> copy_nodes(std::span<const Coupling> sets, CellDofs Coupling::* side, Offset CellStage::* first,
                                int CellStage::* count);
};

}  // namespace partita::detail
