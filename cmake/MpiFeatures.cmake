# Lists in `result` the definitions for what the MPI library has beyond MPI 3.1. Version macros do
# not tell: Open MPI 5 calls itself 3.1 and has persistent collectives.
function(partita_find_mpi_features result)
  include(CheckSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
  foreach(call MPI_Ineighbor_alltoallv_c MPI_Neighbor_alltoallv_init_c MPI_Neighbor_alltoallv_init
               MPIX_Neighbor_alltoallv_init MPIX_Query_cuda_support)
    check_source_compiles(CXX "
      #include <mpi.h>
      #if __has_include(<mpi-ext.h>)
      #include <mpi-ext.h>
      #endif
      int main() { auto* volatile call = &${call}; return call == nullptr; }" HAS_${call})
  endforeach()

  set(features)
  if(HAS_MPI_Ineighbor_alltoallv_c AND HAS_MPI_Neighbor_alltoallv_init_c)
    list(APPEND features PARTITA_MPI_LARGE_COUNT PARTITA_MPI_PERSISTENT=MPI_Neighbor_alltoallv_init_c)
  elseif(HAS_MPI_Neighbor_alltoallv_init)
    list(APPEND features PARTITA_MPI_PERSISTENT=MPI_Neighbor_alltoallv_init)
  elseif(HAS_MPIX_Neighbor_alltoallv_init)
    list(APPEND features PARTITA_MPI_PERSISTENT=MPIX_Neighbor_alltoallv_init)
  endif()
  if(HAS_MPIX_Query_cuda_support)
    list(APPEND features PARTITA_MPI_QUERY_CUDA)
  endif()
  set(${result} ${features} PARENT_SCOPE)
endfunction()
