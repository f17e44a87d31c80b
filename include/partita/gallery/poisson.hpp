#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::gallery {

/// The stiffness matrix of `-div(k grad u)` on the unit cube, with `nodes`^3 nodes and trilinear
/// elements. `k` jumps between 1 and 10 from cell to cell, and the face `x = 0` is fixed. The matrix
/// is the same on any number of ranks. Collective.
PartitionedSparseMatrix<double> poisson(const Communicator& comm, GlobalId nodes);

}  // namespace partita::gallery
