#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

namespace detail {
class TripletLayout;
}

/// A plan for matrices whose triplets keep their ids and change their values. Any rank may give any
/// entries. Duplicates are summed, and a triplet with a negative id is skipped. Every call is collective.
class TripletPlan {
public:
  TripletPlan(const Partition& rows, const Partition& columns, std::span<const GlobalId> row_ids,
              std::span<const GlobalId> column_ids);

  /// `values` has one entry per triplet, on the host or on the device.
  template <Contiguous Values> auto assemble(const Values& values) const {
    auto matrix = blank<std::remove_const_t<ElementOf<const Values>>>();
    refill(matrix, values);
    return matrix;
  }

  /// Overwrites a matrix that this plan made, and sends values alone.
  template <Scalar T, Contiguous Values> void refill(PartitionedSparseMatrix<T>& matrix, const Values& values) const {
    refill(matrix, std::span<const T>(std::data(values), std::size(values)), memory_of_container<Values>());
  }

private:
  template <Scalar T> PartitionedSparseMatrix<T> blank() const;
  template <Scalar T> void refill(PartitionedSparseMatrix<T>& matrix, std::span<const T> values, Memory memory) const;

  std::shared_ptr<const detail::TripletLayout> layout_;
};

}  // namespace partita
