#pragma once

#include <partita/assembly/cell_dofs.hpp>
#include <partita/sparse/csr_matrix.hpp>

namespace partita {

/// Cells whose element matrices have the dofs of `rows` by those of `columns`.
struct Coupling {
  explicit(false) Coupling(const CellDofs& both) : rows(both), columns(both) {}
  Coupling(CellDofs row_cells, CellDofs column_cells) : rows(std::move(row_cells)), columns(std::move(column_cells)) {}

  CellDofs rows;
  CellDofs columns;
};

namespace detail {

/// One cell, in the order of assembly.
struct CellRecord {
  Offset first_position;
  Offset first_row;
  LocalId cell;
  std::int16_t rows;
  std::int16_t columns;
};

/// Consecutive records of one set of cells.
struct CellStage {
  std::size_t set;
  Range records;
};

/// A stage cut into chunks, and those sorted into rounds within which no two share a row.
struct CellColouring {
  std::vector<Offset> round_starts;
  Array<Range> chunks;
};

/// The symbolic phase of element assembly: the pattern, and where in its row each element entry goes.
struct CellPlan {
  /// Collective.
  explicit CellPlan(std::span<const Coupling> sets);

  /// Derived on first use, without communication.
  const CellColouring& colouring(std::size_t stage) const;

  Partition rows;
  Partition columns;
  /// The own rows.
  CsrPattern pattern;
  /// Row offsets of own and ghost rows.
  Mirrored<Offset> offsets;
  /// One stage per set for the cells that have ghost rows, and then one per set for the others.
  std::vector<CellStage> stages;
  Mirrored<CellRecord> records;
  Mirrored<LocalId> row_nodes;
  /// Column by column for each cell. The second table is used when a row is too long for the first.
  Mirrored<std::uint8_t> short_positions;
  Mirrored<LocalId> long_positions;
  /// Adds the blocks of ghost rows to their owners' rows.
  std::optional<StarForest> delivery;
  /// The most rows or columns of an element matrix, on any rank.
  int largest_element = 0;

private:
  mutable std::vector<std::optional<CellColouring>> colourings_;
};

}  // namespace detail
}  // namespace partita
