#pragma once

#include <partita/sparse/csr_matrix.hpp>
#include <partita/sparse/triplets.hpp>
#include <partita/vector/arithmetic.hpp>

namespace partita {

namespace detail {
template <Scalar T> class TunedProduct;
}

/// A sparse matrix whose rows are spread over the ranks. Each rank keeps its own rows in block CSR, with
/// the block sizes of the two partitions. Products run on a tuned copy, derived when first needed.
template <Scalar T> class PartitionedSparseMatrix {
public:
  using value_type = T;
  using Vector = PartitionedVector<T>;

  /// Any rank may give any entries. Duplicates are summed, and explicit zeros are kept. Collective.
  PartitionedSparseMatrix(const Partition& rows, const Partition& columns, std::span<const Triplet<T>> triplets);
  /// Adopts `local`, whose rows are the own nodes of `rows`, and whose columns are the local nodes of `columns`.
  PartitionedSparseMatrix(Partition rows, Partition columns, CsrMatrix<T> local);

  PartitionedSparseMatrix(const PartitionedSparseMatrix& other);
  PartitionedSparseMatrix(PartitionedSparseMatrix&& other) noexcept;
  PartitionedSparseMatrix& operator=(const PartitionedSparseMatrix& other);
  PartitionedSparseMatrix& operator=(PartitionedSparseMatrix&& other) noexcept;
  ~PartitionedSparseMatrix();

  const Communicator& comm() const { return rows_.comm(); }
  const Partition& rows() const { return rows_; }
  /// Its ghosts are the columns of other ranks that this rank's rows use.
  const Partition& columns() const { return columns_; }

  const CsrPattern& pattern() const { return local_.pattern; }
  BlockShape block() const { return local_.block; }
  View<const T> values() const { return View<const T>(local_.values.data(), local_.values.size()); }
  /// Calls `write(View<T>)` with the values. The next product sees the change.
  void write_values(const std::invocable<View<T>> auto& write) {
    tuned_is_stale_ = true;
    write(View<T>(local_.values.data(), local_.values.size()));
    tuned_is_stale_ = true;
  }

  /// `y = A x`. `x` needs the own ids of `columns()`, with any ghosts, and is left untouched. Collective.
  void apply(const Vector& x, Vector& y) const { apply(T{1}, x, T{}, y); }
  /// `y = alpha A x + beta y`. With `beta = 0`, the old `y` is not read. Collective.
  void apply(T alpha, const Vector& x, T beta, Vector& y) const;
  /// `y = A x`, and in the same pass the real part of `dot(x, y)`. Collective.
  double apply_and_dot(const Vector& x, Vector& y) const;

  /// The entries `(i, i)`. Rows and columns must have the same own ids.
  Vector diagonal() const;
  /// Collective.
  double frobenius_norm() const;
  /// The stored entries on all ranks, explicit zeros included. Collective.
  Offset entry_count() const;
  /// This rank's stored entries, on the host.
  std::vector<Triplet<T>> own_triplets() const;
  /// Describes the storage that this rank's products run on.
  std::string format() const;

  /// The storage, for algorithms that only read it.
  const CsrMatrix<T>& local() const { return local_; }

private:
  const detail::TunedProduct<T>& tuned() const;
  double multiply(T alpha, const Vector& x, T beta, Vector& y, bool with_dot) const;

  Partition rows_;
  Partition columns_;
  CsrMatrix<T> local_;
  mutable std::unique_ptr<detail::TunedProduct<T>> tuned_;
  mutable bool tuned_is_stale_ = false;
};

/// The same matrix in another scalar type.
template <Scalar To, Scalar From>
  requires(is_complex<To> || !is_complex<From>)
PartitionedSparseMatrix<To> converted(PartitionedSparseMatrix<From> matrix) {
  if constexpr (std::same_as<To, From>) {
    return matrix;
  } else {
    const Array<To> values("matrix", matrix.values().size());
    To* const to = values.data();
    const From* const from = matrix.values().data();
    for_each_index("partita::convert", values.size(), KOKKOS_LAMBDA(Offset k) { to[k] = static_cast<To>(from[k]); });
    return {matrix.rows(), matrix.columns(), {.pattern = matrix.pattern(), .block = matrix.block(), .values = values}};
  }
}

#define PARTITA_DECLARE(T) extern template class PartitionedSparseMatrix<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_DECLARE)
#undef PARTITA_DECLARE

}  // namespace partita
