#pragma once

#include "tuned_product.hpp"

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// A matrix as products need it: its tuned copy, and the exchange that overlaps with it.
template <Scalar T> class TunedMatrix {
public:
  using Vector = PartitionedVector<T>;

  /// `factor` times `a`, which may be in higher precision. Never communicates.
  template <Scalar From>
  TunedMatrix(const PartitionedSparseMatrix<From>& a, Storage storage, bool reproducible, double factor = 1);

  /// Takes new values in the same pattern.
  template <Scalar From> void refill(const PartitionedSparseMatrix<From>& a, double factor = 1);

  const TunedProduct<T>& local() const { return local_; }

  /// `y = alpha A x + beta y`. With `with_dot`, the host also returns this rank's part of `dot(x, A x)`. Collective.
  double multiply(T alpha, const Vector& x, T beta, Vector& y, bool with_dot = false) const;
  void apply(const Vector& x, Vector& y) const { multiply(T{1}, x, T{}, y); }

private:
  Partition columns_;
  Storage storage_;
  TunedProduct<T> local_;
};

}  // namespace partita::detail
