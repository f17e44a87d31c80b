#pragma once

// What this MPI library has beyond MPI 3.1, as found by the link tests of cmake/MpiFeatures.cmake.

#include <mpi.h>
#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace partita::detail {

#ifdef OPEN_MPI
/// Open MPI never frees about 200 bytes of a persistent collective, so only a transfer in heavy use gets one.
inline constexpr int starts_before_persisting = 1000;
#else
inline constexpr int starts_before_persisting = 0;
#endif

#ifdef PARTITA_MPI_LARGE_COUNT
using Count = MPI_Count;
using Displacement = MPI_Aint;
inline constexpr auto start_neighbour_all_to_all = MPI_Ineighbor_alltoallv_c;
#else
using Count = int;
using Displacement = int;
inline constexpr auto start_neighbour_all_to_all = MPI_Ineighbor_alltoallv;
#endif

}  // namespace partita::detail
