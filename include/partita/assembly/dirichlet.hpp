#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// Fixed values of some dofs, imposed so that a matrix keeps its symmetry and its scale: their rows and
/// columns are zeroed but for the diagonal. Every call but `impose` and `apply_homogeneous` is collective.
template <Scalar T> class Dirichlet {
public:
  using Matrix = PartitionedSparseMatrix<T>;
  using Vector = PartitionedVector<T>;

  /// `dofs` are local ids, own or ghost, and may repeat. No `values` means zeros. A dof that gets two
  /// different values, on any ranks, is an `Error`.
  Dirichlet(Partition partition, std::vector<LocalId> dofs, std::span<const T> values = {});

  /// New values for the same list of dofs. A constrained matrix stays as it is.
  void set_values(std::span<const T> values);

  /// Constrains a matrix, and keeps what it removes. Applying it again to the unchanged result does nothing;
  /// to one that has changed but is still constrained, it is an `Error`.
  void apply(Matrix& a);
  /// Turns a load into the right side of the matrix last constrained. Given its last result unchanged, it starts from
  /// that one's load again, so nothing counts twice.
  void apply(Vector& b);
  void apply(Matrix& a, Vector& b) {
    apply(a);
    apply(b);
  }
  /// Gives the matrix last constrained its entries back, so that other dofs can be fixed.
  void restore(Matrix& a);

  /// Zeroes the fixed entries: the right side of a Newton step from an iterate that has its values.
  void apply_homogeneous(Vector& b) const;
  /// Writes the values to the fixed entries.
  void impose(Vector& x) const;

  /// `A u - load` at the fixed dofs and zero elsewhere, for the matrix and load before they were constrained.
  Vector reactions(const Vector& u, const Vector& load) const;

private:
  /// The original matrix less the constrained one, and where its blocks came from.
  struct Removed {
    Matrix entries;
    Array<Offset> positions;
    /// The constrained matrix's diagonal at the fixed dofs, and its revision.
    Vector diagonal;
    std::uint64_t revision;
  };

  const Removed& removed() const;
  bool is_last_constrained(const Matrix& a) const;

  std::vector<LocalId> dofs_;
  PartitionedVector<float> is_fixed_;
  Vector values_;
  std::optional<Removed> removed_;
  /// The last load, and what it became.
  std::optional<Vector> load_;
  std::optional<Vector> right_side_;
};

}  // namespace partita
