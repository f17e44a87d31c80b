#pragma once

#include <partita/assembly/mesh.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

// Model problems with multilinear elements on the unit interval, square or cube. The coefficient `k` jumps
// between 1 and 10 from cell to cell. Nodes are numbered along x first, and a matrix has the same bits on
// any number of ranks. Every function is collective.

namespace partita::gallery {

struct Box {
  /// Nodes along each axis.
  GlobalId nodes;
  int dimension = 3;
  /// Whether the side `x = 0` is fixed. A free box has a singular matrix.
  bool is_fixed = true;
};

/// `-div(k grad u)`
PartitionedSparseMatrix<double> poisson(const Communicator& comm, const Box& box);

/// Linear elasticity with shear modulus `k` and Poisson's ratio 0.3, in blocks of `dimension`.
PartitionedSparseMatrix<double> elasticity(const Communicator& comm, const Box& box);

/// `-div(k grad u) + w . grad u`, where the wind `w` is `(2, 1, 1/2)` over the size of a cell.
PartitionedSparseMatrix<double> convection(const Communicator& comm, const Box& box);

/// The positions of the matrices' nodes, in blocks of `dimension`, for `rigid_body_modes`.
PartitionedVector<double> coordinates(const Communicator& comm, const Box& box);

/// The cells of the box. Its sides are the groups `x0`, `x1`, `y0`, `y1`, `z0` and `z1`, numbered from 1.
Mesh mesh(const Communicator& comm, const Box& box);

}  // namespace partita::gallery
