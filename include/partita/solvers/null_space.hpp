#pragma once

#include <partita/vector/partitioned_vector.hpp>

namespace partita {

/// One vector per component of the partition's nodes, which is one there and zero elsewhere.
template <Scalar T = double> std::vector<PartitionedVector<T>> constant_modes(const Partition& partition);

/// The translations, and then the rotations, of nodes whose coordinates come in blocks of 1, 2 or 3. Collective.
template <Scalar T = double>
std::vector<PartitionedVector<T>> rigid_body_modes(const PartitionedVector<double>& coordinates);

/// The space that some vectors span.
template <Scalar T> class NullSpace {
public:
  /// Vectors that depend on the others are an `Error`. Collective.
  explicit NullSpace(std::vector<PartitionedVector<T>> vectors);

  /// Removes the part of `x` that lies in the space, and returns the norm of that part. Collective.
  double remove_from(PartitionedVector<T>& x) const;

private:
  std::vector<PartitionedVector<T>> basis_;
};

}  // namespace partita
