#pragma once

#include <partita/partition/sub_partition.hpp>
#include <partita/solvers/operator.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// Which blocks of a coupled system a `FieldSplit` uses.
enum class Blocks : std::uint8_t { diagonal, lower, upper };

/// A block-diagonal or block-triangular preconditioner. Every call is collective.
template <Scalar T> class FieldSplit {
public:
  /// Each id of the square matrix must lie in one field. `inverses[k]` works on the partition of `fields[k]`, and
  /// stands for the inverse of that diagonal block or of its Schur complement, sign included.
  FieldSplit(const PartitionedSparseMatrix<T>& a, const std::vector<SubPartition>& fields,
             const std::vector<Operator<T>>& inverses, Blocks blocks = Blocks::diagonal);

  /// Takes the blocks between fields from `a`. Inverses that were given by `std::ref` can be refreshed beside it.
  void refresh(const PartitionedSparseMatrix<T>& a);
  void apply(const PartitionedVector<T>& x, PartitionedVector<T>& y) const;

private:
  struct Step {
    SubPartition field;
    Operator<T> inverse;
    /// The blocks that multiply the solutions of the earlier steps.
    std::vector<PartitionedSparseMatrix<T>> couplings;
    mutable PartitionedVector<T> right_side;
    mutable PartitionedVector<T> solution;
  };

  Blocks blocks_;
  std::vector<Step> steps_;
};

}  // namespace partita
