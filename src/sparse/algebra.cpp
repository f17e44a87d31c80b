#include <partita/sparse/algebra.hpp>

#include "ghost_rows.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/sparse/block_rows.hpp>
#include <partita/sparse/transpose.hpp>
#include <partita/vector/norms.hpp>
#include <partita/vector/transfers.hpp>

namespace partita {
namespace {

/// Calls `update(value, row, column)` on every entry, in a kernel.
template <Scalar T, class Update> void update_entries(PartitionedSparseMatrix<T>& a, const Update& update) {
  const BlockRows rows(a.local());
  a.write_values([&](View<T> values) {
    for_each_index(
        "partita::update_entries", a.rows().own_size(), KOKKOS_LAMBDA(Offset row) {
          rows.for_each_entry(row, [&](LocalId column, Offset k) { update(values[k], row, column); });
        });
  });
}

}  // namespace

template <Scalar T> PartitionedSparseMatrix<T> identity_matrix(const Partition& partition, T factor) {
  const IdMap ids = partition.map(Memory::host);
  Buffer<Triplet<T>> triplets(partition.own_size());
  for (LocalId i = 0; i < partition.own_size(); ++i) {
    triplets[i] = {.row = ids.to_global(i), .column = ids.to_global(i), .value = factor};
  }
  return {partition, partition, triplets};
}

template <Scalar T>
PartitionedSparseMatrix<T> add(Factor<T> alpha, const PartitionedSparseMatrix<T>& a, Factor<T> beta,
                               const PartitionedSparseMatrix<T>& b) {
  require_same_own_ids(a.rows(), "the first matrix's rows", b.rows(), "the second's");
  require_same_own_ids(a.columns(), "the first matrix's columns", b.columns(), "the second's");
  if (all_reduce(a.comm(), a.structure() == b.structure(), Op::min)) {
    auto sum = PartitionedSparseMatrix<T>::blank(a.structure());
    sum.write_values([&, x = a.values(), y = b.values()](View<T> to) {
      for_each_index(
          "partita::add", to.size(), KOKKOS_LAMBDA(Offset k) { to[k] = times(alpha, x[k]) + times(beta, y[k]); });
    });
    return sum;
  }
  std::vector<Triplet<T>> triplets = a.own_triplets();
  triplets.append_range(b.own_triplets());
  for (std::size_t k = 0; k < triplets.size(); ++k) {
    triplets[k].value = times(k < a.values().size() ? alpha : beta, triplets[k].value);
  }
  return {a.rows(), a.columns(), triplets};
}

template <Scalar T> void shift(PartitionedSparseMatrix<T>& a, Factor<T> sigma) {
  require_same_own_ids(a.rows(), "the matrix's rows", a.columns(), "its columns");
  const auto has_diagonal = [&](LocalId row) {
    return a.pattern().find(row / a.block().rows, row / a.block().columns).has_value();
  };
  if (all_reduce(a.comm(), std::ranges::all_of(std::views::iota(0, a.rows().own_size()), has_diagonal), Op::min)) {
    update_entries(a, KOKKOS_LAMBDA(T & value, Offset row, LocalId column) { value += row == column ? sigma : T{}; });
  } else {
    const Storage storage = a.preferred_storage();
    a = add(1, a, sigma, identity_matrix<T>(a.rows()));
    a.prefer(storage);
  }
}

template <Scalar T> void scale(Factor<T> alpha, PartitionedSparseMatrix<T>& a) {
  update_entries(a, KOKKOS_LAMBDA(T & value, Offset, LocalId) { value = times(alpha, value); });
}

template <Scalar T> void scale_rows(const PartitionedVector<T>& factors, PartitionedSparseMatrix<T>& a) {
  require_same_own_ids(a.rows(), "the matrix's rows", factors.partition(), "the factors");
  const View<const T> by = factors.own();
  update_entries(a, KOKKOS_LAMBDA(T & value, Offset row, LocalId) { value = times(by[row], value); });
}

template <Scalar T> void scale_columns(PartitionedSparseMatrix<T>& a, const PartitionedVector<T>& factors) {
  const PartitionedVector<T> ghosted = with_ghosts_of(a.columns(), factors);
  const View<const T> by = ghosted.local();
  update_entries(a, KOKKOS_LAMBDA(T & value, Offset, LocalId column) { value = times(by[column], value); });
}

template <Scalar T> PartitionedSparseMatrix<T> unblocked(const PartitionedSparseMatrix<T>& a) {
  if (a.block() == BlockShape{}) {
    return a;
  }
  return {a.rows().unblocked(), a.columns().unblocked(), unblocked(a.local())};
}

template <Scalar T>
PartitionedSparseMatrix<T> submatrix(const PartitionedSparseMatrix<T>& a, const SubPartition& rows,
                                     const SubPartition& columns) {
  require_same_own_ids(a.rows(), "the matrix's rows", rows.parent(), "the parent of the chosen ones");
  require_same_own_ids(a.columns(), "the matrix's columns", columns.parent(), "the parent of the chosen ones");
  // The matrix may ghost other columns than the parent does.
  const SubPartition kept(a.columns(), columns.parent_ids().host.span().first(columns.partition().own_size()));
  Buffer<LocalId> new_columns(a.columns().local_size(), absent);
  for (LocalId k = 0; const LocalId column : kept.parent_ids().host) {
    new_columns[column] = k++;
  }
  const BlockRows source(a.local(), Memory::host);
  const HostArray<T> old_values = a.local().values.on_host();
  const HostArray<Offset> offsets("row offsets", Offset{rows.partition().own_size()} + 1, 0);
  Buffer<LocalId> indices;
  Buffer<T> values;
  for (LocalId row = 0; row < rows.partition().own_size(); offsets[++row] = std::ssize(indices)) {
    source.for_each_entry(rows.parent_ids().host[row], [&](LocalId column, Offset k) {
      if (new_columns[column] != absent) {
        indices.push_back(new_columns[column]);
        values.push_back(old_values[k]);
      }
    });
  }
  const auto [used, pattern] =
      detail::without_unused_ghosts(kept.partition(), {.columns = kept.partition().local_size(),
                                                       .offsets = Mirrored(offsets),
                                                       .indices = Mirrored(HostArray<LocalId>(std::move(indices)))});
  return {
      rows.partition(), used, {.pattern = pattern, .block = {}, .values = HostArray<T>(std::move(values)).on_device()}};
}

template <Scalar T> double norm_inf(const PartitionedSparseMatrix<T>& a) {
  PartitionedVector<double> result(a.rows());
  const View<double> sums = result.mutable_own();
  const View<const T> values = a.values();
  const BlockRows rows(a.local());
  for_each_index(
      "partita::row_sums", sums.size(), KOKKOS_LAMBDA(Offset row) {
        double sum = 0;
        rows.for_each_entry(row, [&](LocalId, Offset k) { sum += std::abs(Promoted<T>(values[k])); });
        sums[row] = sum;
      });
  return norm_inf(result);
}

template <Scalar T> double norm_1(const PartitionedSparseMatrix<T>& a) { return norm_inf(transpose(a)); }

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedSparseMatrix<T> identity_matrix(const Partition&, T);                                            \
  template PartitionedSparseMatrix<T> add(T, const PartitionedSparseMatrix<T>&, T, const PartitionedSparseMatrix<T>&); \
  template void shift(PartitionedSparseMatrix<T>&, T);                                                                 \
  template void scale(T, PartitionedSparseMatrix<T>&);                                                                 \
  template void scale_rows(const PartitionedVector<T>&, PartitionedSparseMatrix<T>&);                                  \
  template void scale_columns(PartitionedSparseMatrix<T>&, const PartitionedVector<T>&);                               \
  template PartitionedSparseMatrix<T> unblocked(const PartitionedSparseMatrix<T>&);                                    \
  template PartitionedSparseMatrix<T> submatrix(const PartitionedSparseMatrix<T>&, const SubPartition&,                \
                                                const SubPartition&);                                                  \
  template double norm_1(const PartitionedSparseMatrix<T>&);                                                           \
  template double norm_inf(const PartitionedSparseMatrix<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
