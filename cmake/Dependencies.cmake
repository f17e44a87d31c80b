set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 REQUIRED COMPONENTS CXX)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)
find_package(Kokkos REQUIRED)

# Debian's Kokkos 3.4 names an include folder that does not exist.
if(Kokkos_PACKAGE_LIST)
  cmake_path(NORMAL_PATH Kokkos_INCLUDE_DIRS)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIRS})
endif()

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
find_package(METIS)
set(PARTITA_HAS_METIS ${METIS_FOUND})
