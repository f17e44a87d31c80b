#pragma once

#include <partita/partition/sub_partition.hpp>

namespace partita {

namespace detail {
void require_valid_cells(std::span<const Offset> offsets, Offset node_count, LocalId ghost_cells);
}

/// The local nodes of each of this rank's cells. A cell's dofs are the ids of its nodes, node by node.
/// It is immutable, and copies share it.
class CellDofs {
public:
  /// The last `ghost_cells` cells are assembled by other ranks. A node that is not local is an `Error`. Collective.
  CellDofs(Partition partition, const Jagged<LocalId>& cells, LocalId ghost_cells = 0);

  const Partition& partition() const { return partition_; }
  LocalId cell_count() const { return static_cast<LocalId>(offsets_.host.size() - 1); }
  LocalId own_cell_count() const { return own_cells_; }
  std::span<const LocalId> nodes_of(LocalId cell) const {
    return {nodes_.host.data() + offsets_.host[cell], nodes_.host.data() + offsets_.host[cell + 1]};
  }
  /// The table itself, for kernels.
  const Mirrored<Offset>& offsets() const { return offsets_; }
  const Mirrored<LocalId>& nodes() const { return nodes_; }

  /// The same cells with `components` dofs per node. Collective.
  CellDofs with_components(int components) const;
  /// The same cells, where each rank owns a copy of all its local nodes. Collective.
  CellDofs unshared() const;

protected:
  CellDofs(Partition partition, HostArray<Offset> offsets, HostArray<LocalId> nodes, LocalId ghost_cells);

private:
  Partition partition_;
  Mirrored<Offset> offsets_;
  Mirrored<LocalId> nodes_;
  LocalId own_cells_;
};

/// Several fields over the same cells, as one system. A cell's dofs are those of each field in turn.
class Fields : public CellDofs {
public:
  /// Collective.
  explicit Fields(const std::vector<CellDofs>& fields);

  /// Where field `k` lies in the system. Its partition has the field's local ids, and `parent_ids()` maps them.
  const SubPartition& field(std::size_t k) const { return fields_.at(k); }
  /// The system's local id for a local dof of field `k`.
  LocalId dof(std::size_t k, LocalId dof_of_field) const { return field(k).parent_ids().host[dof_of_field]; }
  const std::vector<SubPartition>& fields() const { return fields_; }

private:
  std::vector<SubPartition> fields_;
};

}  // namespace partita
