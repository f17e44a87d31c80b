#pragma once

#include <partita/assembly/cell_dofs.hpp>

// What a caller tells an `ElementAssembler` about its element matrices.

namespace partita {

/// Cells whose element matrices have the dofs of `rows` by those of `columns`.
struct Coupling {
  explicit(false) Coupling(const CellDofs& both) : rows(both), columns(both) {}
  Coupling(CellDofs row_cells, CellDofs column_cells) : rows(std::move(row_cells)), columns(std::move(column_cells)) {}

  CellDofs rows;
  CellDofs columns;
};

/// What element matrices are made before they are added. The triangle below the diagonal is overwritten.
enum class Mirror : std::uint8_t { none, symmetric, hermitian };

}  // namespace partita
