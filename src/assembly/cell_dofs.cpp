#include <partita/assembly/cell_dofs.hpp>

#include <partita/comm/collectives.hpp>

#include <numeric>

namespace partita {
namespace {

/// The system's local id for each local id of each field: all own ids come before all ghosts.
std::vector<Buffer<LocalId>> system_ids(const std::vector<CellDofs>& fields) {
  std::vector<Buffer<LocalId>> ids(fields.size());
  LocalId next = 0;
  for (const auto size : {&Partition::own_size, &Partition::ghost_size}) {
    for (const auto [list, field] : std::views::zip(ids, fields)) {
      const LocalId first =
          std::exchange(next, narrow<LocalId>(Offset{next} + (field.partition().*size)(), "the number of dofs"));
      list.append_range(std::views::iota(first, next));
    }
  }
  return ids;
}

CellDofs combined(const std::vector<CellDofs>& fields) {
  if (fields.empty()) {
    throw Error("a system needs at least one field");
  }
  const CellDofs& first = fields.front();
  const Communicator& comm = first.partition().comm();
  GlobalId own_count = 0;
  const auto ids = agree(comm, [&] {
    for (const CellDofs& field : fields) {
      own_count += field.partition().own_size();
      if (field.cell_count() != first.cell_count() || field.own_cell_count() != first.own_cell_count()) {
        throw LocalError("one field has {} cells, and another {}; a cell that lacks a field needs an empty list",
                         first.cell_count(), field.cell_count());
      }
    }
    return system_ids(fields);
  });
  Buffer<GlobalId> ghosts;
  for (GlobalId next = exclusive_sum(comm, own_count); const CellDofs& field : fields) {
    const Partition& partition = field.partition();
    Buffer<GlobalId> own(partition.own_size());
    next = std::ranges::iota(own, next).value;
    ghosts.resize(ghosts.size() + partition.ghost_size());
    partition.forest().broadcast({own, partition.block_size()},
                                 {std::span(ghosts).last(partition.ghost_size()), partition.block_size()});
  }
  Jagged<LocalId> cells;
  for (LocalId cell = 0; cell < first.cell_count(); ++cell) {
    for (const auto [list, field] : std::views::zip(ids, fields)) {
      const int size = field.partition().block_size();
      for (const LocalId node : field.nodes_of(cell)) {
        cells.values.append_range(std::span(list).subspan(Offset{node} * size, size));
      }
    }
    cells.offsets.push_back(std::ssize(cells.values));
  }
  return {Partition::from_count(comm, own_count).with_ghosts(ghosts), cells,
          first.cell_count() - first.own_cell_count()};
}

}  // namespace

CellDofs::CellDofs(Partition partition, HostArray<Offset> offsets, HostArray<LocalId> nodes, LocalId ghost_cells)
    : partition_(std::move(partition)), offsets_(std::move(offsets)), nodes_(std::move(nodes)),
      own_cells_(cell_count() - ghost_cells) {}

CellDofs::CellDofs(Partition partition, const Jagged<LocalId>& cells, LocalId ghost_cells)
    : CellDofs(std::move(partition), {"cell offsets", cells.offsets}, {"cell nodes", cells.values}, ghost_cells) {
  agree(partition_.comm(), [&] {
    detail::require_valid_cells(cells.offsets, std::ssize(cells.values), ghost_cells);
    const Range local{.end = partition_.nodes().local_size()};
    if (const auto bad = std::ranges::find_if_not(cells.values, [&](LocalId node) { return local.contains(node); });
        bad != cells.values.end()) {
      throw LocalError("a cell has local node {}, but this rank has {} nodes", *bad, local.end);
    }
  });
}

CellDofs CellDofs::with_components(int components) const {
  CellDofs result = *this;
  result.partition_ = partition_.with_block_size(components);
  return result;
}

CellDofs CellDofs::unshared() const {
  CellDofs result = *this;
  result.partition_ = Partition::from_count(partition_.comm(), partition_.nodes().local_size())
                          .with_block_size(partition_.block_size());
  return result;
}

Fields::Fields(const std::vector<CellDofs>& fields) : CellDofs(combined(fields)) {
  for (const Buffer<LocalId>& ids : system_ids(fields)) {
    fields_.emplace_back(partition(), ids);
  }
}

void detail::require_valid_cells(std::span<const Offset> offsets, Offset node_count, LocalId ghost_cells) {
  if (offsets.empty() || offsets.front() != 0 || offsets.back() != node_count || !std::ranges::is_sorted(offsets)) {
    throw LocalError("the cells' offsets must ascend from 0 to {}", node_count);
  }
  if (ghost_cells < 0 || ghost_cells >= narrow<LocalId>(offsets.size(), "the number of cells")) {
    throw LocalError("{} of {} cells cannot be ghosts", ghost_cells, offsets.size() - 1);
  }
}

}  // namespace partita
