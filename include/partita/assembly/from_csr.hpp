#pragma once

#include <partita/comm/agree.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include <Eigen/SparseCore>

namespace partita {

/// A matrix from each rank's own rows in CSR, with global columns in any order. Collective.
template <Contiguous Offsets, Contiguous Ids, Contiguous Values>
auto from_csr(const Partition& rows, const Partition& columns, const Offsets& offsets, const Ids& column_ids,
              const Values& values) {
  const std::span starts(std::data(offsets), std::size(offsets));
  const std::span ids(std::data(column_ids), std::size(column_ids));
  Buffer<Triplet<std::remove_const_t<ElementOf<const Values>>>> triplets;
  agree(rows.comm(), [&] {
    if (std::ssize(starts) != rows.own_size() + 1 || starts.front() != 0 || !std::ranges::is_sorted(starts) ||
        std::cmp_not_equal(starts.back(), ids.size()) || std::cmp_not_equal(ids.size(), std::size(values))) {
      throw LocalError(
          "{} own rows need {} offsets that ascend from 0 to the number of columns ({}) and of values ({})",
          rows.own_size(), rows.own_size() + 1, ids.size(), std::size(values));
    }
    triplets.reserve(ids.size());
    for (LocalId row = 0; row < rows.own_size(); ++row) {
      for (auto k = starts[row]; k < starts[row + 1]; ++k) {
        triplets.push_back(
            {.row = rows.to_global(row), .column = static_cast<GlobalId>(ids[k]), .value = std::data(values)[k]});
      }
    }
  });
  return PartitionedSparseMatrix<std::remove_const_t<ElementOf<const Values>>>(rows, columns, triplets);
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
