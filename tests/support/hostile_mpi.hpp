#pragma once

// A layer over MPI that aborts on everything that has been seen to fail on some machine: user-defined ops,
// complex, C++ and Fortran datatypes, and reductions of derived types. All tests run under it.

/// What has passed through the layer.
struct MpiCalls {
  long reductions = 0;
  long largest_reduction = 0;
  long all_to_alls = 0;
  long communicators_made = 0;
  long communicators_freed = 0;
  long persistent_starts = 0;
  long neighbour_collectives = 0;
  /// While set, Dist_graph communicators cannot be had, as when MPI runs out of them.
  bool graphs_fail = false;
};

MpiCalls& mpi_calls();
