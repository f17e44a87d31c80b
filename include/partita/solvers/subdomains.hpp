#pragma once

#include <partita/solvers/operator.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

// Preconditioners that solve with part of a square matrix on each rank's host, in double precision. Each keeps
// what it needs of the matrix, and every call is collective. A pivot that fails is an `Error` that names the rank.

namespace partita {

/// A forward and a backward sweep over each rank's own rows. A zero on the diagonal is an `Error`.
template <Scalar T> class GaussSeidel : public Operator<T> {
public:
  explicit GaussSeidel(const PartitionedSparseMatrix<T>& a);
};

/// Cholesky's where the local matrix is Hermitian and allows it, and otherwise LU.
enum class Factorization : std::uint8_t { incomplete, complete };

struct SchwarzOptions {
  /// The layers of other ranks' rows that each subdomain takes in.
  int overlap = 1;
  Factorization factorization = Factorization::incomplete;
  /// Whether a rank drops its solution on the overlap. That converges faster, but does not suit CG or MINRES.
  bool restricted = false;
};

/// Additive Schwarz with one subdomain per rank.
template <Scalar T> class Schwarz : public Operator<T> {
public:
  explicit Schwarz(const PartitionedSparseMatrix<T>& a, const SchwarzOptions& options = {});
};

/// A complete factorization, for small systems. Serial by nature: rank 0 holds the whole matrix.
template <Scalar T> class Direct : public Operator<T> {
public:
  explicit Direct(const PartitionedSparseMatrix<T>& a);
};

}  // namespace partita
