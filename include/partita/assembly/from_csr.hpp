#pragma once

#include <partita/comm/agree.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include <Eigen/SparseCore>

namespace partita {
namespace detail {

/// `offsets` must ascend from zero to the size of the other two. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> from_own_rows(const Partition& rows, const Partition& columns, Buffer<Offset> offsets,
                                         std::span<const GlobalId> ids, Buffer<T> values);

}  // namespace detail

/// A matrix from each rank's own rows in CSR, with global columns in any order. Collective.
template <Contiguous Offsets, Contiguous Ids, Contiguous Values>
auto from_csr(const Partition& rows, const Partition& columns, const Offsets& offsets, const Ids& column_ids,
              const Values& values) {
  const std::span starts(std::data(offsets), std::size(offsets));
  const std::span ids(std::data(column_ids), std::size(column_ids));
  using T = std::remove_const_t<ElementOf<const Values>>;
  auto [own_offsets, own_ids, own_values] = agree(rows.comm(), [&] {
    if (std::ssize(starts) != rows.own_size() + 1 || starts.front() != 0 || !std::ranges::is_sorted(starts) ||
        std::cmp_not_equal(starts.back(), ids.size()) || std::cmp_not_equal(ids.size(), std::size(values))) {
      throw LocalError(
          "{} own rows need {} offsets that ascend from 0 to the number of columns ({}) and of values ({})",
          rows.own_size(), rows.own_size() + 1, ids.size(), std::size(values));
    }
    return std::tuple(Buffer<Offset>(std::from_range, starts), Buffer<GlobalId>(std::from_range, ids),
                      Buffer<T>(std::from_range, std::span(std::data(values), ids.size())));
  });
  return detail::from_own_rows<T>(rows, columns, std::move(own_offsets), own_ids, std::move(own_values));
}

/// A matrix from each rank's own rows by all global columns. Collective.
template <class Derived>
auto from_eigen(const Partition& rows, const Partition& columns, const Eigen::SparseMatrixBase<Derived>& own_rows) {
  Eigen::SparseMatrix<typename Derived::Scalar, Eigen::RowMajor, typename Derived::StorageIndex> csr = own_rows;
  csr.makeCompressed();
  return from_csr(rows, columns, std::span(csr.outerIndexPtr(), csr.rows() + 1),
                  std::span(csr.innerIndexPtr(), csr.nonZeros()), std::span(csr.valuePtr(), csr.nonZeros()));
}

}  // namespace partita
