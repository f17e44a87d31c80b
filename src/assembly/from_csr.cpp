#include <partita/assembly/from_csr.hpp>

#include <partita/comm/collectives.hpp>
#include <partita/core/jagged.hpp>

#include <algorithm>
#include <ranges>

namespace partita::detail {
namespace {

bool are_distinct_and_within(std::span<const GlobalId> row, GlobalId columns) {
  return row.empty() || (row.front() >= 0 && row.back() < columns &&
                         std::ranges::adjacent_find(row, std::greater_equal{}) == row.end());
}

/// Turns global columns into local ones, and sorts each row's values along with them.
template <Scalar T>
HostArray<LocalId> local_columns(const Partition& columns, std::span<const Offset> offsets,
                                 std::span<const GlobalId> ids, std::span<T> values) {
  const HostArray<LocalId> indices("columns", ids.size());
  for_each_range("partita::local_columns", offsets.size() - 1, [&, map = columns.map(Memory::host)](Range rows) {
    for (Offset row = rows.begin; row < rows.end; ++row) {
      const auto part_of = [&](auto all) { return all.subspan(offsets[row], offsets[row + 1] - offsets[row]); };
      const std::span<LocalId> local = part_of(indices.span());
      std::ranges::transform(part_of(ids), local.begin(), [&](GlobalId id) { return map.local_node(id); });
      if (!std::ranges::is_sorted(local)) {
        std::ranges::sort(std::views::zip(local, part_of(values)), {},
                          [](const auto& entry) { return std::get<0>(entry); });
      }
    }
  });
  return indices;
}

}  // namespace

/// Rows whose columns ascend are a matrix already. Any others, and blocks, go by way of triplets.
template <Scalar T>
PartitionedSparseMatrix<T> from_own_rows(const Partition& rows, const Partition& columns, Buffer<Offset> offsets,
                                         std::span<const GlobalId> ids, Buffer<T> values) {
  const Communicator& comm = rows.comm();
  const auto is_plain = [&](LocalId row) {
    return are_distinct_and_within(ids.subspan(offsets[row], offsets[row + 1] - offsets[row]), columns.global_size());
  };
  if (rows.block_size() > 1 || columns.block_size() > 1 ||
      !all_reduce(comm, std::ranges::all_of(std::views::iota(0, rows.own_size()), is_plain), Op::min)) {
    Buffer<Triplet<T>> triplets = agree(comm, [&] { return buffer_to_fill<Triplet<T>>(ids.size()); });
    for (LocalId row = 0; row < rows.own_size(); ++row) {
      for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) {
        triplets[k] = {.row = rows.to_global(row), .column = ids[k], .value = values[k]};
      }
    }
    return {rows, columns, triplets};
  }

  const Partition used = columns.with_ghosts(agree(comm, [&] {
    const auto is_ghost = [map = columns.map(Memory::host)](GlobalId id) { return map.own_node(id) == absent; };
    Buffer<GlobalId> ghosts(std::from_range, ids | std::views::filter(is_ghost));
    sort_and_deduplicate(ghosts);
    return ghosts;
  }));
  return agree(comm, [&] {
    const HostArray<LocalId> indices = local_columns<T>(used, offsets, ids, values);
    return PartitionedSparseMatrix<T>(rows, used,
                                      {.pattern = {.columns = used.local_size(),
                                                   .offsets = Mirrored(HostArray<Offset>(std::move(offsets))),
                                                   .indices = Mirrored(indices)},
                                       .block = {},
                                       .values = HostArray<T>(std::move(values)).on_device()});
  });
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedSparseMatrix<T> from_own_rows(const Partition&, const Partition&, Buffer<Offset>,                \
                                                    std::span<const GlobalId>, Buffer<T>);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
