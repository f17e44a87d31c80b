#pragma once

#include <partita/partition/sub_partition.hpp>
#include <partita/sparse/matrix_product.hpp>

namespace partita {

/// `u[dof] = offset + the sum of weight u[id]`, by global ids. With no terms, it fixes the dof.
template <Scalar T> struct Tie {
  struct Term {
    GlobalId id;
    T weight = 1;
  };

  GlobalId dof;
  std::vector<Term> terms{};
  T offset{};
};

/// Ties between dofs, such as periodic ends and hanging nodes, written as `u = P v + g` in the free dofs
/// `v`. Every call is collective.
template <Scalar T> class LinearConstraints {
public:
  using Matrix = PartitionedSparseMatrix<T>;
  using Vector = PartitionedVector<T>;

  /// Any rank may give any tie, and several the same one. Ties may depend on tied dofs. A cycle, or two
  /// different ties for one dof, is an `Error`.
  LinearConstraints(const Partition& partition, const std::vector<Tie<T>>& ties);

  /// The dofs that are not tied: the unknowns of reduced systems.
  const SubPartition& free_dofs() const { return free_; }
  /// `P`. A `GalerkinProduct` with it reduces matrices of one pattern repeatedly.
  const Matrix& prolongation() const { return prolongation_; }

  /// `P' A P`
  Matrix reduce(const Matrix& a) const { return galerkin(a, prolongation_); }
  /// `P' (b - A g)`, for the matrix before it was reduced.
  Vector reduce(const Matrix& a, const Vector& b) const;
  /// `P v + g`
  Vector expand(const Vector& v) const;

private:
  struct Resolved;
  LinearConstraints(const Partition& partition, const Resolved& resolved);

  SubPartition free_;
  Matrix prolongation_;
  Vector offsets_;
};

}  // namespace partita
