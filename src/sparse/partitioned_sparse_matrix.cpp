#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include "triplet_layout.hpp"
#include "tuned_matrix.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>
#include <partita/sparse/transpose.hpp>
#include <partita/vector/norms.hpp>

#include <atomic>

namespace partita {
namespace {

std::atomic<std::uint64_t> last_revision;

}  // namespace

bool MatrixStructure::operator==(const MatrixStructure& other) const {
  // The ghosts of the rows have no part in a matrix.
  return rows.fingerprint() == other.rows.fingerprint() && rows.block_size() == other.rows.block_size() &&
         columns.has_local_ids_of(other.columns) && pattern == other.pattern;
}

/// What is derived from the values when it is first needed.
template <Scalar T> struct PartitionedSparseMatrix<T>::Caches {
  /// Its layout outlasts new values.
  std::optional<detail::TunedMatrix<T>> tuned;
  bool tuned_is_stale = false;
  /// This rank's rows transposed: one row per local column.
  std::optional<detail::TunedProduct<T>> transposed;
  std::optional<Vector> diagonal;
  std::optional<bool> is_hermitian;
};

template <Scalar T>
PartitionedSparseMatrix<T>::PartitionedSparseMatrix(const Partition& rows, const Partition& columns,
                                                    std::span<const Triplet<T>> triplets)
    : PartitionedSparseMatrix(detail::from_triplets(rows, columns, triplets)) {}

template <Scalar T>
PartitionedSparseMatrix<T>::PartitionedSparseMatrix(Partition rows, Partition columns, CsrMatrix<T> local)
    : rows_(std::move(rows)), columns_(std::move(columns)), local_(std::move(local)), revision_(++last_revision),
      caches_(std::make_unique<Caches>()) {
  if (block() != BlockShape{.rows = rows_.block_size(), .columns = columns_.block_size()} ||
      pattern().rows() != rows_.nodes().own_size() || pattern().columns != columns_.nodes().local_size() ||
      std::ssize(local_.values) != pattern().size() * block().size()) {
    throw LocalError("a local matrix of {} by {} blocks does not fit its partitions", pattern().rows(),
                     pattern().columns);
  }
}

template <Scalar T>
PartitionedSparseMatrix<T>::PartitionedSparseMatrix(const PartitionedSparseMatrix& other)
    : rows_(other.rows_), columns_(other.columns_),
      local_{.pattern = other.pattern(), .block = other.block(), .values = other.local_.values.clone("matrix")},
      storage_(other.storage_), revision_(other.revision_), caches_(std::make_unique<Caches>()) {}

template <Scalar T>
PartitionedSparseMatrix<T>& PartitionedSparseMatrix<T>::operator=(const PartitionedSparseMatrix& other) {
  if (this != &other) {
    *this = PartitionedSparseMatrix(other);
  }
  return *this;
}

template <Scalar T> PartitionedSparseMatrix<T>::PartitionedSparseMatrix(PartitionedSparseMatrix&&) noexcept = default;
template <Scalar T>
PartitionedSparseMatrix<T>& PartitionedSparseMatrix<T>::operator=(PartitionedSparseMatrix&&) noexcept = default;
template <Scalar T> PartitionedSparseMatrix<T>::~PartitionedSparseMatrix() = default;

template <Scalar T> void PartitionedSparseMatrix<T>::revise() {
  revision_ = ++last_revision;
  caches_->tuned_is_stale = true;
  caches_->transposed.reset();
  caches_->diagonal.reset();
  caches_->is_hermitian.reset();
}

template <Scalar T> bool PartitionedSparseMatrix<T>::is_locally_hermitian() const {
  std::optional<bool>& known = caches_->is_hermitian;
  return known ? *known : known.emplace(rows_.fingerprint() == columns_.fingerprint() && is_hermitian(local_));
}

template <Scalar T> void PartitionedSparseMatrix<T>::prefer(Storage storage) {
  storage_ = storage;
  caches_->tuned.reset();
}

template <Scalar T> const detail::TunedMatrix<T>& PartitionedSparseMatrix<T>::tuned() const {
  std::optional<detail::TunedMatrix<T>>& copy = caches_->tuned;
  const bool reproducible = comm().options().reproducible;
  if (!copy || (copy->local().form() == detail::Form::whole_rows) != reproducible) {
    copy.emplace(*this, storage_, reproducible);
  } else if (caches_->tuned_is_stale) {
    copy->refill(*this);
  }
  caches_->tuned_is_stale = false;
  return *copy;
}

template <Scalar T>
double PartitionedSparseMatrix<T>::multiply(T alpha, const Vector& x, T beta, Vector& y, bool with_dot) const {
  require_same_own_ids(columns_, "the matrix's columns", x.partition(), "x");
  require_same_own_ids(rows_, "the matrix's rows", y.partition(), "y");
  if (&x == &y) {
    throw Error("a product cannot overwrite its own input");
  }
  return tuned().multiply(alpha, x, beta, y, with_dot);
}

template <Scalar T> void PartitionedSparseMatrix<T>::apply(T alpha, const Vector& x, T beta, Vector& y) const {
  multiply(alpha, x, beta, y, false);
}

template <Scalar T> double PartitionedSparseMatrix<T>::apply_and_dot(const Vector& x, Vector& y) const {
  require_same_own_ids(x.partition(), "x", y.partition(), "y");
  // The fused dot is a plain sum in the matrix's own precision.
  const bool can_fuse = !on_gpu && std::same_as<Real<T>, double> && !comm().options().reproducible;
  const double mine = multiply(T{1}, x, T{}, y, can_fuse);
  return can_fuse ? all_reduce(comm(), mine, Op::sum) : std::real(dot(x, y));
}

template <Scalar T>
void PartitionedSparseMatrix<T>::apply_transpose(T alpha, const Vector& x, T beta, Vector& y) const {
  if (comm().options().reproducible) {
    transpose(*this).apply(alpha, x, beta, y);
    return;
  }
  require_same_own_ids(rows_, "the matrix's rows", x.partition(), "x");
  std::optional<detail::TunedProduct<T>>& copy = caches_->transposed;
  if (!copy) {
    copy.emplace(transposed(local_), rows_.map(Memory::host), detail::Form::general);
  }
  Vector sums(columns_);
  sums.contribute(
      [&](View<T> local) { copy->multiply_own({.alpha = 1, .x = x.own().data(), .beta = 0, .y = local.data()}); });
  sums.assemble();
  axpby(alpha, sums, beta, y);
}

template <Scalar T> void PartitionedSparseMatrix<T>::apply_adjoint(T alpha, const Vector& x, T beta, Vector& y) const {
  if constexpr (is_complex<T>) {
    const auto conjugated = KOKKOS_LAMBDA(T value) { return conjugate(value); };
    Vector input(x.partition());
    Vector output(y.partition());
    transform(input, conjugated, x);
    apply_transpose(1, input, 0, output);
    transform(output, conjugated, output);
    axpby(alpha, output, beta, y);
  } else {
    apply_transpose(alpha, x, beta, y);
  }
}

template <Scalar T> PartitionedVector<T> PartitionedSparseMatrix<T>::diagonal() const {
  require_same_own_ids(rows_, "the matrix's rows", columns_, "its columns");
  if (caches_->diagonal) {
    return *caches_->diagonal;
  }
  Vector& result = caches_->diagonal.emplace(rows_);

  T* const to = result.mutable_own().data();
  const Offset* const offsets = pattern().offsets.device.data();
  const LocalId* const indices = pattern().indices.device.data();
  const T* const from = local_.values.data();
  const BlockShape shape = block();
  for_each_index(
      "partita::diagonal", rows_.own_size(), KOKKOS_LAMBDA(Offset k) {
        const auto i = static_cast<LocalId>(k);
        const LocalId row = shape.rows == 1 ? i : i / shape.rows;
        const LocalId column = shape.columns == 1 ? i : i / shape.columns;
        Offset entry = offsets[row];
        for (Offset other = offsets[row]; other < offsets[row + 1]; ++other) {
          entry += indices[other] < column ? 1 : 0;
        }
        if (entry < offsets[row + 1] && indices[entry] == column) {
          to[i] = from[((entry - row) * shape.rows + i - column) * shape.columns + i];
        }
      });
  return result;
}

template <Scalar T> double PartitionedSparseMatrix<T>::frobenius_norm() const {
  return norm(own_entries(comm(), local_.values));
}

template <Scalar T> Offset PartitionedSparseMatrix<T>::entry_count() const {
  return all_reduce(comm(), std::ssize(local_.values), Op::sum);
}

template <Scalar T> std::vector<Triplet<T>> PartitionedSparseMatrix<T>::own_triplets() const {
  const CsrMatrix<T> plain = unblocked(local_);
  const HostArray<T> entries = plain.values.on_host();
  const IdMap row_ids = rows_.map(Memory::host);
  const IdMap column_ids = columns_.map(Memory::host);
  std::vector<Triplet<T>> triplets;
  triplets.reserve(entries.size());
  for (LocalId row = 0; row < plain.pattern.rows(); ++row) {
    for (const LocalId column : plain.pattern.columns_in(plain.pattern.row(row))) {
      triplets.push_back(
          {.row = row_ids.to_global(row), .column = column_ids.to_global(column), .value = entries[triplets.size()]});
    }
  }
  return triplets;
}

template <Scalar T> std::string PartitionedSparseMatrix<T>::format() const { return tuned().local().description(); }

#define PARTITA_INSTANTIATE(T) template class PartitionedSparseMatrix<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
