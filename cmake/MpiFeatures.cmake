# What the MPI library in use is and has. The installed package reads this file too.
include(CheckSourceCompiles)

# Names in `result` the library's family. Those of one family share a binary interface.
function(partita_find_mpi_family result)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
  set(CMAKE_REQUIRED_QUIET ON)
  set(${result} "an unknown MPI library" PARENT_SCOPE)
  set(macros OPEN_MPI MPICH_NUMVERSION MPI_ABI_VERSION)
  set(families "Open MPI" MPICH "the standard MPI ABI")
  foreach(macro family IN ZIP_LISTS macros families)
    check_source_compiles(CXX "#include <mpi.h>\nint main() { return ${macro} < 0; }" PARTITA_HAS_${macro})
    if(PARTITA_HAS_${macro})
      set(${result} ${family} PARENT_SCOPE)
    endif()
    unset(PARTITA_HAS_${macro} CACHE)
  endforeach()
endfunction()

# Lists in `result` the definitions for what the MPI library has beyond MPI 3.1. Version macros do
# not tell: Open MPI 5 calls itself 3.1 and has persistent collectives.
function(partita_find_mpi_features result)
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_CXX)
  set(CMAKE_REQUIRED_QUIET ON)
  foreach(call MPI_Ineighbor_alltoallv_c MPI_Neighbor_alltoallv_init_c MPI_Neighbor_alltoallv_init
               MPIX_Neighbor_alltoallv_init MPIX_Query_cuda_support)
    check_source_compiles(CXX "
      #include <mpi.h>
      #if __has_include(<mpi-ext.h>)
      #include <mpi-ext.h>
      #endif
      int main() { auto* volatile call = &${call}; return call == nullptr; }" PARTITA_HAS_${call})
  endforeach()

  set(features)
  if(PARTITA_HAS_MPI_Ineighbor_alltoallv_c AND PARTITA_HAS_MPI_Neighbor_alltoallv_init_c)
    list(APPEND features PARTITA_MPI_LARGE_COUNT PARTITA_MPI_PERSISTENT=MPI_Neighbor_alltoallv_init_c)
  elseif(PARTITA_HAS_MPI_Neighbor_alltoallv_init)
    list(APPEND features PARTITA_MPI_PERSISTENT=MPI_Neighbor_alltoallv_init)
  elseif(PARTITA_HAS_MPIX_Neighbor_alltoallv_init)
    list(APPEND features PARTITA_MPI_PERSISTENT=MPIX_Neighbor_alltoallv_init)
  endif()
  if(PARTITA_HAS_MPIX_Query_cuda_support)
    list(APPEND features PARTITA_MPI_QUERY_CUDA)
  endif()
  set(${result} ${features} PARENT_SCOPE)
endfunction()
