#include <partita/assembly/additions.hpp>

namespace partita {
namespace {

template <Scalar T> struct Addition {
  Offset position;
  T value;
};

/// Sends entries to the owners of their rows, where `locate(own row, entry)` gives each its position
/// or raises a `LocalError`. That becomes an `Error` naming the rank that gave the entry.
template <Scalar T>
Buffer<Addition<T>> located(const Partition& rows, const Buffer<Triplet<T>>& entries, const auto& locate) {
  const Buffer<GlobalId> nodes = agree(rows.comm(), [&] {
    if (const auto bad = std::ranges::find_if(
            entries, [&](GlobalId row) { return row >= rows.global_size(); }, &Triplet<T>::row);
        bad != entries.end()) {
      throw LocalError("entry ({}, {}) is outside the {} rows", bad->row, bad->column, rows.global_size());
    }
    return Buffer<GlobalId>(std::from_range, entries | std::views::transform([&](const Triplet<T>& entry) {
                                               return entry.row / rows.block_size();
                                             }));
  });
  const Route route(rows.comm(), rows.find_owners(nodes));
  const Buffer<Triplet<T>> arrived = route.send([&](Offset k) { return entries[k]; });
  const IdMap ids = rows.map(Memory::host);
  Buffer<Addition<T>> additions;
  int sender = 0;
  const auto failure = failure_of([&] {
    for (const Segment& segment : route.incoming()) {
      sender = segment.rank;
      for (const Triplet<T>& entry : std::span(arrived).subspan(segment.offset, segment.count)) {
        additions.push_back({.position = locate(ids.to_local(entry.row), entry), .value = entry.value});
      }
    }
  });
  raise_first(rows.comm(),
              failure.transform([&](const std::string& cause) { return compose("rank {}: {}", sender, cause); }));
  return additions;
}

template <Scalar T> void add_on_host(const Buffer<Addition<T>>& additions, View<T> target) {
  overwrite_from(Memory::host, target, [&](T* values) {
    if constexpr (on_gpu) {
      detail::copy_bytes(values, Memory::host, target.data(), Memory::device, target.size() * sizeof(T));
    }
    for (const auto& [position, value] : additions) {
      values[position] += value;
    }
  });
}

}  // namespace

template <Scalar T> void MatrixAdditions<T>::add_to(PartitionedSparseMatrix<T>& matrix) {
  const IdMap columns = matrix.columns().map(Memory::host);
  const BlockShape block = matrix.block();
  const auto additions = located(matrix.rows(), entries_, [&](LocalId row, const Triplet<T>& entry) {
    const LocalId column = columns.to_local(entry.column);
    const auto position =
        column == absent ? std::nullopt : matrix.pattern().find(row / block.rows, column / block.columns);
    if (!position) {
      throw LocalError("entry ({}, {}) is outside the matrix's pattern; rebuild the pattern with this entry included",
                       entry.row, entry.column);
    }
    return (*position * block.rows + row % block.rows) * block.columns + column % block.columns;
  });
  matrix.write_values([&](View<T> values) { add_on_host(additions, values); });
  entries_.clear();
}

template <Scalar T> void VectorAdditions<T>::add_to(PartitionedVector<T>& vector) {
  const auto additions = located(vector.partition(), entries_, [](LocalId row, const Triplet<T>&) { return row; });
  add_on_host(additions, vector.mutable_own());
  entries_.clear();
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template class MatrixAdditions<T>;                                                                                   \
  template class VectorAdditions<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
