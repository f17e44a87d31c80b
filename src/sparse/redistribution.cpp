#include <partita/sparse/redistribution.hpp>

#include <partita/core/profile.hpp>
#include <partita/partition/partitioners.hpp>

namespace partita {
namespace {

Jagged<GlobalId> global_columns(const CsrPattern& pattern, const Partition& columns) {
  const IdMap ids = columns.map(Memory::host);
  return {.offsets = Buffer<Offset>(std::from_range, pattern.offsets.host),
          .values = Buffer<GlobalId>(std::from_range, pattern.indices.host | std::views::transform([&](LocalId node) {
                                                        return ids.global_node(node);
                                                      }))};
}

}  // namespace

MatrixRedistribution::MatrixRedistribution(MatrixStructure original, const Partition& rows, const Partition& columns)
    : original_(std::move(original)), result_{.rows = rows, .columns = columns} {
  const Phase phase("matrix redistribution set-up");
  const auto& [old_rows, old_columns, old_pattern] = original_;
  if (columns.global_size() != old_columns.global_size() || columns.block_size() != old_columns.block_size() ||
      rows.block_size() != old_rows.block_size()) {
    throw Error("a matrix keeps its size and blocks when it is redistributed; its columns have {}, and the new ones {}",
                old_columns.description(), columns.description());
  }
  const Redistribution row_plan(old_rows, rows);
  const Jagged<GlobalId> old_entries = global_columns(old_pattern, old_columns);
  const Buffer<Offset> offsets = row_plan.forest().leaf_offsets(old_entries.offsets, rows.nodes().own_size());
  const StarForest entry_plan = row_plan.forest().expanded(old_entries.offsets, offsets);
  Buffer<GlobalId> nodes(offsets.back());
  entry_plan.broadcast(old_entries.values, nodes);

  const IdMap own = columns.map(Memory::host);
  Buffer<GlobalId> ghosts(std::from_range,
                          nodes | std::views::filter([&](GlobalId node) { return own.own_node(node) == absent; }));
  sort_and_deduplicate(ghosts);
  result_.columns = columns.with_ghosts(ghosts);

  // Rows arrive in their old order of columns. The plan delivers each block to its sorted place.
  const IdMap ids = result_.columns.map(Memory::host);
  const HostArray<LocalId> indices("columns", nodes.size());
  Buffer<LocalId> places(nodes.size());
  std::vector<std::pair<LocalId, Offset>> row;
  for (const auto [begin, end] : offsets | std::views::pairwise) {
    row.clear();
    for (Offset k = begin; k < end; ++k) {
      row.emplace_back(ids.local_node(nodes[k]), k);
    }
    std::ranges::sort(row);
    for (Offset place = begin; const auto& [column, k] : row) {
      indices[place] = column;
      places[k] = static_cast<LocalId>(place++);
    }
  }
  result_.pattern = {.columns = result_.columns.nodes().local_size(),
                     .offsets = Mirrored(HostArray<Offset>("row offsets", offsets)),
                     .indices = Mirrored(indices)};
  blocks_ = entry_plan.with_leaves_moved(places);
}

template <Scalar T>
void MatrixRedistribution::update(const PartitionedSparseMatrix<T>& from, PartitionedSparseMatrix<T>& to) const {
  const Phase phase("redistribute");
  if (from.structure() != original_ || to.structure() != result_) {
    throw LocalError("this redistribution was planned for matrices of another pattern");
  }
  const int width = from.block().size();
  to.write_values([&](View<T> values) { blocks_.value().broadcast({from.values(), width}, {values, width}); });
}

template <Scalar T>
PartitionedSparseMatrix<T> MatrixRedistribution::operator()(const PartitionedSparseMatrix<T>& from) const {
  auto to = PartitionedSparseMatrix<T>::blank(result_);
  update(from, to);
  return to;
}

template <Scalar T> Partition ordered_for_locality(const PartitionedSparseMatrix<T>& matrix) {
  require_same_own_ids(matrix.rows().nodes(), "the matrix's rows", matrix.columns().nodes(), "its columns");
  return matrix.rows().reordered(locality_order(matrix.pattern().offsets.host, matrix.pattern().indices.host));
}

template <Scalar T> Partition partitioned_by_graph(const PartitionedSparseMatrix<T>& matrix) {
  require_same_own_ids(matrix.rows().nodes(), "the matrix's rows", matrix.columns().nodes(), "its columns");
  return partition_by_colour(matrix.rows(),
                             partition_graph(matrix.rows(), global_columns(matrix.pattern(), matrix.columns())));
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template void MatrixRedistribution::update(const PartitionedSparseMatrix<T>&, PartitionedSparseMatrix<T>&) const;    \
  template PartitionedSparseMatrix<T> MatrixRedistribution::operator()(const PartitionedSparseMatrix<T>&) const;       \
  template Partition ordered_for_locality(const PartitionedSparseMatrix<T>&);                                          \
  template Partition partitioned_by_graph(const PartitionedSparseMatrix<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
