#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include <Eigen/Core>

// Adding by global id, from any rank to any row. A negative id is skipped. Nothing is sent, and nothing
// changes, until `add_to`; if that raises an `Error`, nothing has changed.

namespace partita {

template <Scalar T> class MatrixAdditions {
public:
  void add(GlobalId row, GlobalId column, T value) {
    if (row >= 0 && column >= 0) {
      entries_.push_back({.row = row, .column = column, .value = value});
    }
  }

  template <std::ranges::sized_range Ids = std::initializer_list<GlobalId>, class Block>
  void add(const Ids& rows, const Ids& columns, const Eigen::DenseBase<Block>& block) {
    if (block.rows() != std::ranges::ssize(rows) || block.cols() != std::ranges::ssize(columns)) {
      throw LocalError("a block of {} by {} was given {} row ids and {} column ids", block.rows(), block.cols(),
                       std::ranges::size(rows), std::ranges::size(columns));
    }
    const auto& values = block.eval();
    for (const auto [i, row] : std::views::enumerate(rows)) {
      for (const auto [j, column] : std::views::enumerate(columns)) {
        add(row, column, values(i, j));
      }
    }
  }

  /// A new matrix with just these entries. Collective.
  PartitionedSparseMatrix<T> build(const Partition& rows, const Partition& columns) const {
    return {rows, columns, entries_};
  }
  /// Adds them to a matrix, and forgets them. An entry outside its pattern is an `Error`. Collective.
  void add_to(PartitionedSparseMatrix<T>& matrix);

private:
  Buffer<Triplet<T>> entries_;
};

template <Scalar T> class VectorAdditions {
public:
  void add(GlobalId id, T value) {
    if (id >= 0) {
      entries_.push_back({.row = id, .column = 0, .value = value});
    }
  }

  /// Adds them to a vector, and forgets them. Collective.
  void add_to(PartitionedVector<T>& vector);

private:
  Buffer<Triplet<T>> entries_;
};

}  // namespace partita
