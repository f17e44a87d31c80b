#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include <Eigen/SparseCore>

namespace partita {

/// One rank's own rows by its local columns, as a constant Eigen sparse matrix. With blocks of one entry
/// on the host, it shares the matrix's columns and values, and copies only the row offsets, which Eigen
/// wants in 32 bits. Otherwise it is a snapshot.
template <Scalar T> class EigenRows {
public:
  using Map = Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, LocalId>>;

  explicit EigenRows(const PartitionedSparseMatrix<T>& matrix)
      : matrix_(unblocked(matrix.local())), values_(matrix_.values.on_host()) {
    narrow<LocalId>(matrix_.pattern.size(), "the number of entries in an Eigen matrix");
    offsets_.assign_range(matrix_.pattern.offsets.host);
  }

  /// Valid while this object lives.
  Map map() const& {
    const CsrPattern& pattern = matrix_.pattern;
    return {pattern.rows(), pattern.columns, pattern.size(), offsets_.data(), pattern.indices.host.data(),
            values_.data()};
  }
  Map map() const&& = delete;

private:
  CsrMatrix<T> matrix_;
  HostArray<T> values_;
  std::vector<LocalId> offsets_;
};

}  // namespace partita
