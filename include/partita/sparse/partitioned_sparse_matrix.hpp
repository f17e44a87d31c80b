#pragma once

#include <partita/sparse/csr_matrix.hpp>
#include <partita/sparse/triplets.hpp>
#include <partita/vector/arithmetic.hpp>

namespace partita {

namespace detail {
template <Scalar T> class TunedMatrix;
}

/// What the tuned copy of a matrix holds.
enum class Storage : std::uint8_t {
  automatic,  ///< One triangle where that is possible and the matrix does not fit the cache.
  general,    ///< Every entry.
  triangle,   ///< One triangle of the own-by-own part, wherever that is exactly Hermitian.
};

/// Where a matrix's values lie on this rank, and which ids they stand for. Plans serve matrices of one structure.
struct MatrixStructure {
  Partition rows;
  Partition columns;
  CsrPattern pattern{};

  bool operator==(const MatrixStructure& other) const;
};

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

  /// The same from a structure alone. The values are not set.
  static PartitionedSparseMatrix blank(const MatrixStructure& structure) {
    const auto& [rows, columns, pattern] = structure;
    const BlockShape shape{.rows = rows.block_size(), .columns = columns.block_size()};
    return {rows,
            columns,
            {.pattern = pattern, .block = shape, .values = Array<T>("matrix", pattern.size() * shape.size())}};
  }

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
  MatrixStructure structure() const { return {.rows = rows_, .columns = columns_, .pattern = pattern()}; }
  View<const T> values() const { return View<const T>(local_.values.data(), local_.values.size()); }
  /// Calls `write(View<T>)` with the values. The next product sees the change, and copies of `local()` do not.
  void write_values(const std::invocable<View<T>> auto& write) {
    if (local_.values.is_shared()) {
      local_.values = local_.values.clone("matrix");
    }
    revise();
    write(View<T>(local_.values.data(), local_.values.size()));
    revise();
  }
  /// Changes with every write. Matrices of one process have the same revision only if they are copies.
  std::uint64_t revision() const { return revision_; }

  /// `y = A x`. `x` needs the own ids of `columns()`, with any ghosts, and is left untouched. Collective.
  void apply(const Vector& x, Vector& y) const { apply(T{1}, x, T{}, y); }
  /// `y = alpha A x + beta y`. With `beta = 0`, the old `y` is not read. Collective.
  void apply(T alpha, const Vector& x, T beta, Vector& y) const;
  /// `y = A x`, and in the same pass the real part of `dot(x, y)`. Collective.
  double apply_and_dot(const Vector& x, Vector& y) const;

  /// `y = alpha A' x + beta y` for the transpose, and for the conjugate transpose. In reproducible mode each call
  /// builds the transpose. Collective.
  void apply_transpose(T alpha, const Vector& x, T beta, Vector& y) const;
  void apply_adjoint(T alpha, const Vector& x, T beta, Vector& y) const;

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
  void prefer(Storage storage);
  Storage preferred_storage() const { return storage_; }
  /// Whether this rank's own rows by its own columns are exactly Hermitian.
  bool is_locally_hermitian() const;

  /// The storage, for algorithms that only read it.
  const CsrMatrix<T>& local() const { return local_; }

private:
  struct Caches;

  void revise();
  const detail::TunedMatrix<T>& tuned() const;
  double multiply(T alpha, const Vector& x, T beta, Vector& y, bool with_dot) const;

  Partition rows_;
  Partition columns_;
  CsrMatrix<T> local_;
  Storage storage_ = Storage::automatic;
  std::uint64_t revision_ = 0;
  std::unique_ptr<Caches> caches_;
};

/// `factor` times the matrix, in another scalar type.
template <Scalar To, Scalar From>
  requires(is_complex<To> || !is_complex<From>)
PartitionedSparseMatrix<To> converted(const PartitionedSparseMatrix<From>& matrix, Real<From> factor = 1) {
  auto result = PartitionedSparseMatrix<To>::blank(matrix.structure());
  result.write_values([&, from = matrix.values()](View<To> to) {
    for_each_index(
        "partita::convert", to.size(), KOKKOS_LAMBDA(Offset k) { to[k] = static_cast<To>(from[k] * factor); });
  });
  return result;
}

#define PARTITA_DECLARE(T) extern template class PartitionedSparseMatrix<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_DECLARE)
#undef PARTITA_DECLARE

}  // namespace partita
