#pragma once

#include <partita/assembly/cell_dofs.hpp>
#include <partita/vector/transfers.hpp>

#include <Eigen/Core>

namespace partita {

/// A snapshot of a vector that element functions read cell by cell: `Eigen::VectorXd ue = values(cell)`.
template <Scalar T> class CellValues {
public:
  /// What kernels capture. It points into the snapshot, which must outlive it.
  struct Reader {
    /// An Eigen expression of the values at the cell's dofs.
    KOKKOS_FUNCTION auto operator()(LocalId cell) const {
      const LocalId* const own = nodes + offsets[cell];
      return Eigen::VectorX<T>::NullaryExpr(
          (offsets[cell + 1] - offsets[cell]) * components,
          [*this, own](Eigen::Index k) { return values[Offset{own[k / components]} * components + k % components]; });
    }

    const Offset* offsets;
    const LocalId* nodes;
    const T* values;
    int components;
  };

  /// `x` needs the own ids of the cells' partition, with any ghosts. Collective.
  CellValues(CellDofs cells, const PartitionedVector<T>& x)
      : cells_(std::move(cells)),
        values_(HostArray<T>("cell values", with_ghosts_of(cells_.partition(), x).local_values())) {}

  auto operator()(LocalId cell) const { return reader(Memory::host)(cell); }

  Reader reader(Memory memory = Memory::device) const {
    return {.offsets = cells_.offsets().in(memory),
            .nodes = cells_.nodes().in(memory),
            .values = values_.in(memory),
            .components = cells_.partition().block_size()};
  }

private:
  CellDofs cells_;
  Mirrored<T> values_;
};

}  // namespace partita
