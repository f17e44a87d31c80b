#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// A reusable plan that transposes matrices of one pattern.
class Transposition {
public:
  /// Collective.
  template <Scalar T>
  explicit Transposition(const PartitionedSparseMatrix<T>& model) : Transposition(model.structure()) {}

  /// Collective.
  template <Scalar T> PartitionedSparseMatrix<T> operator()(const PartitionedSparseMatrix<T>& a) const;
  /// Sends values alone, into a matrix that this plan made. Collective.
  template <Scalar T> void update(const PartitionedSparseMatrix<T>& a, PartitionedSparseMatrix<T>& result) const;

private:
  explicit Transposition(MatrixStructure original);

  MatrixStructure original_;
  MatrixStructure result_;
  /// For each block of the result, and then for each that leaves this rank, its place in the original.
  Mirrored<LocalId> sources_;
  Mirrored<LocalId> leaving_;
  std::optional<StarForest> delivery_;
};

/// Collective.
template <Scalar T> PartitionedSparseMatrix<T> transpose(const PartitionedSparseMatrix<T>& a) {
  return Transposition(a)(a);
}

/// Replaces each entry by its complex conjugate.
template <Scalar T> void conjugate_entries(PartitionedSparseMatrix<T>& a);

/// The conjugate transpose. Collective.
template <Scalar T> PartitionedSparseMatrix<T> adjoint(const PartitionedSparseMatrix<T>& a) {
  PartitionedSparseMatrix<T> result = transpose(a);
  conjugate_entries(result);
  return result;
}

}  // namespace partita
