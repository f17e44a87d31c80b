#pragma once

#include <partita/assembly/cell_dofs.hpp>
#include <partita/assembly/element_matrices.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// Cells of one set and one shape, which follow each other in the plan's tables.
struct CellStage {
  std::size_t set;
  /// The nodes of each cell's rows, and of its columns.
  int rows;
  int columns;
  Range cells;
  Offset first_row = 0;
  Offset first_column = 0;
  Offset first_position = 0;
};

/// A stage cut into chunks, and those sorted into rounds within which no two share a row.
struct CellColouring {
  Offset chunk_size;
  Buffer<Offset> round_starts;
  Mirrored<LocalId> chunks;
};

/// The symbolic phase of element assembly: the pattern, and where in its row each element entry goes.
struct CellPlan {
  /// Collective.
  explicit CellPlan(std::span<const Coupling> sets);

  /// For the processor that reads `memory`. Derived on first use, without communication.
  const CellColouring& colouring(std::size_t stage, Memory memory) const;

  /// Its pattern has the own rows.
  MatrixStructure structure;
  /// Row offsets of own and ghost rows.
  Mirrored<Offset> offsets;
  std::size_t set_count;
  std::vector<CellStage> stages;
  /// This many stages come first, and hold the cells that have ghost rows.
  std::size_t border_stages = 0;
  /// Each cell's index in its set.
  Mirrored<LocalId> cells;
  Mirrored<LocalId> row_nodes;
  /// Row by row for each cell. The second table is used when a row is too long for the first.
  Mirrored<std::uint8_t> short_positions;
  Mirrored<LocalId> long_positions;
  /// Adds the blocks of ghost rows to their owners' rows.
  std::optional<StarForest> delivery;
  /// The most rows or columns of an element matrix, on any rank.
  int largest_element = 0;

private:
  mutable std::vector<std::array<std::optional<CellColouring>, 2>> colourings_;
};

}  // namespace partita::detail
