#pragma once

#include <partita/partition/redistribution.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// A reusable plan that moves matrices of one pattern to other partitions of the same ids.
class MatrixRedistribution {
public:
  /// Plans to move matrices with the partitions and pattern of `model` onto `rows` and `columns`. Collective.
  template <Scalar T>
  MatrixRedistribution(const PartitionedSparseMatrix<T>& model, const Partition& rows, const Partition& columns)
      : MatrixRedistribution(model.structure(), rows, columns) {}

  /// Collective.
  template <Scalar T> PartitionedSparseMatrix<T> operator()(const PartitionedSparseMatrix<T>& from) const;
  /// Sends values alone, into a matrix that this plan made. Collective.
  template <Scalar T> void update(const PartitionedSparseMatrix<T>& from, PartitionedSparseMatrix<T>& to) const;

private:
  MatrixRedistribution(MatrixStructure original, const Partition& rows, const Partition& columns);

  MatrixStructure original_;
  MatrixStructure result_;
  std::optional<StarForest> blocks_;
};

/// The same matrix on other partitions of the same ids, by a plan used once. `Partition::on_one_rank`
/// gathers it. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> redistributed(const PartitionedSparseMatrix<T>& matrix, const Partition& rows,
                                         const Partition& columns) {
  return MatrixRedistribution(matrix, rows, columns)(matrix);
}

/// The same entries in the same places, on `renumbered` partitions. Collective.
template <Scalar T> PartitionedSparseMatrix<T> renumbered(const PartitionedSparseMatrix<T>& matrix) {
  return {renumbered(matrix.rows()),
          renumbered(matrix.columns()),
          {.pattern = matrix.pattern(), .block = matrix.block(), .values = matrix.local().values.clone("matrix")}};
}

/// The own ids of a square matrix's rows, reordered on each rank so that products stay in the cache.
/// Global ids do not change. Collective.
template <Scalar T> Partition ordered_for_locality(const PartitionedSparseMatrix<T>& matrix);

/// The own ids of a square matrix's rows, dealt to the ranks by `partition_graph`. Collective.
template <Scalar T> Partition partitioned_by_graph(const PartitionedSparseMatrix<T>& matrix);

}  // namespace partita
