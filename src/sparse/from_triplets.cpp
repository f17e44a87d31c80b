#include "from_triplets.hpp"

#include <partita/core/profile.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace partita::detail {
namespace {

/// A value within its block row. The key orders by block, and then within the block.
template <class T> struct Keyed {
  Offset key;
  T value;
};

constexpr int key_shift = 32;

/// A global id as its node and its place in that node.
struct Split {
  Split(GlobalId id, int block_size) : node(block_size == 1 ? id : id / block_size), component(id - node * block_size) {}

  GlobalId node;
  Offset component;
};

/// Duplicates stay in their order of arrival, or in reproducible mode take one that depends on their values alone.
template <class T> void sort_row(std::span<Keyed<T>> row, bool reproducible) {
  if (reproducible) {
    std::ranges::sort(row, {}, [](const Keyed<T>& entry) {
      return std::pair(entry.key, std::bit_cast<std::array<std::uint32_t, sizeof(T) / 4>>(entry.value));
    });
  } else if (row.size() > 128) {
    std::ranges::stable_sort(row, {}, &Keyed<T>::key);
  } else {
    // An insertion sort is stable without allocating, and passes quickly over rows that are in order.
    for (std::size_t k = 1; k < row.size(); ++k) {
      const Keyed<T> entry = row[k];
      std::size_t place = k;
      for (; place > 0 && row[place - 1].key > entry.key; --place) {
        row[place] = row[place - 1];
      }
      row[place] = entry;
    }
  }
}

template <class T> CsrMatrix<T> compress(Jagged<Keyed<T>> rows, LocalId column_count, BlockShape block, bool reproducible) {
  const HostArray<Offset> offsets("row offsets", rows.size() + 1, 0);
  for_each_index("partita::sort_rows", Memory::host, rows.size(), [&](Offset i) {
    sort_row(rows[i], reproducible);
    Offset count = 0;
    for (Offset previous = -1; const Keyed<T>& entry : rows[i]) {
      count += std::exchange(previous, entry.key >> key_shift) == entry.key >> key_shift ? 0 : 1;
    }
    offsets[i + 1] = count;
  });
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());

  const HostArray<LocalId> indices("columns", offsets[rows.size()]);
  const HostArray<T> values("matrix", offsets[rows.size()] * block.size());
  for_each_index("partita::merge_rows", Memory::host, rows.size(), [&](Offset i) {
    std::fill(values.data() + offsets[i] * block.size(), values.data() + offsets[i + 1] * block.size(), T{});
    Offset position = offsets[i] - 1;
    for (Offset previous = -1; const auto& [key, value] : rows[i]) {
      position += std::exchange(previous, key >> key_shift) == key >> key_shift ? 0 : 1;
      indices[position] = static_cast<LocalId>(key >> key_shift);
      values[position * block.size() + static_cast<LocalId>(key)] += value;
    }
  });
  return {.pattern = {.columns = column_count, .offsets = Mirrored(offsets), .indices = Mirrored(indices)},
          .block = block,
          .values = values.on_device()};
}

}  // namespace

template <Scalar T>
PartitionedSparseMatrix<T> from_triplets(const Partition& rows, const Partition& columns, std::span<const Triplet<T>> triplets) {
  const Phase phase("matrix from triplets");
  const Communicator& comm = rows.comm();
  const BlockShape block{.rows = rows.block_size(), .columns = columns.block_size()};
  const IdMap row_ids = rows.map(Memory::host);
  const IdMap own_columns = columns.map(Memory::host);
  const Range all_rows{.end = rows.global_size()};
  const Range all_columns{.end = columns.global_size()};

  Buffer<Offset> leaving;
  Buffer<GlobalId> leaving_rows;
  Buffer<GlobalId> ghosts;
  const auto note_column = [&](const Triplet<T>& triplet) {
    if (const GlobalId node = Split(triplet.column, block.columns).node; own_columns.own_node(node) == absent) {
      ghosts.push_back(node);
    }
  };
  agree(comm, [&] {
    for (const Triplet<T>& triplet : triplets) {
      if (!all_rows.contains(triplet.row) || !all_columns.contains(triplet.column)) {
        throw LocalError("entry ({}, {}) is outside the {} by {} matrix", triplet.row, triplet.column, all_rows.end, all_columns.end);
      }
      if (const GlobalId node = Split(triplet.row, block.rows).node; row_ids.own_node(node) == absent) {
        leaving.push_back(&triplet - triplets.data());
        leaving_rows.push_back(node);
      } else {
        note_column(triplet);
      }
    }
  });
  const Buffer<Triplet<T>> arrived = Route(comm, rows.find_owners(leaving_rows)).send([&](Offset k) { return triplets[leaving[k]]; });
  std::ranges::for_each(arrived, note_column);
  sort_and_deduplicate(ghosts);
  const Partition ghosted = columns.with_ghosts(ghosts);

  return agree(comm, [&] {
    const IdMap column_ids = ghosted.map(Memory::host);
    auto by_row = group<Keyed<T>>(row_ids.own_nodes, [&](const auto& emit) {
      for (const std::span<const Triplet<T>> list : {triplets, std::span(arrived)}) {
        for (const Triplet<T>& triplet : list) {
          const Split row(triplet.row, block.rows);
          const Split column(triplet.column, block.columns);
          if (const LocalId own = row_ids.own_node(row.node); own != absent) {
            const Offset key = (Offset{column_ids.local_node(column.node)} << key_shift) + row.component * block.columns + column.component;
            emit(own, {.key = key, .value = triplet.value});
          }
        }
      }
    });
    return PartitionedSparseMatrix<T>(rows, ghosted,
                                      compress(std::move(by_row), ghosted.nodes().local_size(), block, comm.options().reproducible));
  });
}

#define PARTITA_INSTANTIATE(T) \
  template PartitionedSparseMatrix<T> from_triplets(const Partition&, const Partition&, std::span<const Triplet<T>>);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
