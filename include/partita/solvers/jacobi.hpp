#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// Divides by a square matrix's diagonal. Rows whose diagonal is zero are left as they are.
template <Scalar T> class Jacobi {
public:
  explicit Jacobi(const PartitionedSparseMatrix<T>& matrix) : Jacobi(matrix.diagonal()) {}

  explicit Jacobi(PartitionedVector<T> diagonal) : scaling_(std::move(diagonal)) {
    transform(scaling_, KOKKOS_LAMBDA(T entry) { return entry == T{} ? T{1} : T{1} / entry; }, scaling_);
  }

  void apply(const PartitionedVector<T>& x, PartitionedVector<T>& y) const { multiply_pointwise(scaling_, x, y); }
  const PartitionedVector<T>& scaling() const { return scaling_; }

private:
  PartitionedVector<T> scaling_;
};

}  // namespace partita
