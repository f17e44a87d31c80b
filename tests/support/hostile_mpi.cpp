#include "hostile_mpi.hpp"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

namespace {

void refuse(const char* what) {
  // NOLINTNEXTLINE(modernize-use-std-print): a preloaded library stays small.
  std::fprintf(stderr, "hostile MPI refuses %s\n", what);
  std::_Exit(EXIT_FAILURE);
}

void require_plain(MPI_Datatype type) {
  const std::array<MPI_Datatype, 9> plain{MPI_BYTE,     MPI_INT,   MPI_LONG,   MPI_UINT32_T,   MPI_INT64_T,
                                          MPI_UINT64_T, MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE};
  if (!std::ranges::contains(plain, type)) {
    refuse("a datatype that is not a plain C integer or real");
  }
}

void note_reduction(int count, MPI_Datatype type, MPI_Op op) {
  require_plain(type);
  if ((op == MPI_MIN || op == MPI_MAX) && type != MPI_INT && type != MPI_LONG && type != MPI_INT64_T) {
    refuse("a minimum or maximum of reals or unsigned integers");
  }
  mpi_calls().reductions += 1;
  mpi_calls().largest_reduction = std::max<long>(mpi_calls().largest_reduction, count);
}

int note_communicator(int status) {
  mpi_calls().communicators_made += status == MPI_SUCCESS ? 1 : 0;
  return status;
}

}  // namespace

MpiCalls& mpi_calls() {
  static MpiCalls calls;
  return calls;
}

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

int MPI_Op_create(MPI_User_function* /*function*/, int /*commutes*/, MPI_Op* /*op*/) {
  refuse("MPI_Op_create");
  return MPI_ERR_OP;
}

#define REDUCTION(name, parameters, ...)                                                                               \
  int MPI_##name(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, EXPAND parameters) {              \
    note_reduction(count, type, op);                                                                                   \
    return PMPI_##name(in, out, count, type, op, __VA_ARGS__);                                                         \
  }
#define EXPAND(...) __VA_ARGS__
REDUCTION(Allreduce, (MPI_Comm comm), comm)
REDUCTION(Scan, (MPI_Comm comm), comm)
REDUCTION(Exscan, (MPI_Comm comm), comm)
REDUCTION(Reduce, (int root, MPI_Comm comm), root, comm)
REDUCTION(Iallreduce, (MPI_Comm comm, MPI_Request* request), comm, request)
REDUCTION(Iscan, (MPI_Comm comm, MPI_Request* request), comm, request)
REDUCTION(Iexscan, (MPI_Comm comm, MPI_Request* request), comm, request)
REDUCTION(Ireduce, (int root, MPI_Comm comm, MPI_Request* request), root, comm, request)

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  require_plain(type);
  return PMPI_Bcast(data, count, type, root, comm);
}

int MPI_Isend(const void* data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm, MPI_Request* request) {
  require_plain(type);
  return PMPI_Isend(data, count, type, rank, tag, comm, request);
}

int MPI_Alltoall(const void* in, int in_count, MPI_Datatype in_type, void* out, int out_count, MPI_Datatype out_type,
                 MPI_Comm comm) {
  require_plain(in_type);
  mpi_calls().all_to_alls += 1;
  return PMPI_Alltoall(in, in_count, in_type, out, out_count, out_type, comm);
}

#define NEIGHBOUR_COLLECTIVE(name, Count, Displacement)                                                                \
  int MPI_##name(const void* in, const Count* in_counts, const Displacement* in_starts, MPI_Datatype in_type,          \
                 void* out, const Count* out_counts, const Displacement* out_starts, MPI_Datatype out_type,            \
                 MPI_Comm comm, MPI_Request* request) {                                                                \
    require_plain(in_type);                                                                                            \
    mpi_calls().neighbour_collectives += 1;                                                                            \
    return PMPI_##name(in, in_counts, in_starts, in_type, out, out_counts, out_starts, out_type, comm, request);       \
  }
NEIGHBOUR_COLLECTIVE(Ineighbor_alltoallv, int, int)
#if MPI_VERSION >= 4
NEIGHBOUR_COLLECTIVE(Ineighbor_alltoallv_c, MPI_Count, MPI_Aint)
#endif

int MPI_Start(MPI_Request* request) {
  mpi_calls().persistent_starts += 1;
  return PMPI_Start(request);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* made) { return note_communicator(PMPI_Comm_dup(comm, made)); }

int MPI_Comm_split(MPI_Comm comm, int colour, int key, MPI_Comm* made) {
  return note_communicator(PMPI_Comm_split(comm, colour, key, made));
}

int MPI_Dist_graph_create_adjacent(MPI_Comm comm, int in_degree, const int* sources, const int* in_weights,
                                   int out_degree, const int* destinations, const int* out_weights, MPI_Info info,
                                   int reorder, MPI_Comm* made) {
  if (reorder != 0) {
    refuse("to reorder ranks");
  }
  return mpi_calls().graphs_fail
             ? MPI_ERR_OTHER
             : note_communicator(PMPI_Dist_graph_create_adjacent(comm, in_degree, sources, in_weights, out_degree,
                                                                 destinations, out_weights, info, reorder, made));
}

int MPI_Comm_free(MPI_Comm* comm) {
  mpi_calls().communicators_freed += 1;
  return PMPI_Comm_free(comm);
}

/// MPICH 4 spins in here, which makes more ranks than cores a thousand times slower.
unsigned ucp_worker_progress(void* worker) {
  static auto* const next = reinterpret_cast<unsigned (*)(void*)>(dlsym(RTLD_NEXT, "ucp_worker_progress"));
  const unsigned events = next(worker);
  if (events == 0) {
    sched_yield();
  }
  return events;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
