# What the library needs. The installed package reads this file too.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()

# Debian's Kokkos 3.4 names an include folder that does not exist.
if(Kokkos_PACKAGE_LIST)
  cmake_path(NORMAL_PATH Kokkos_INCLUDE_DIRS)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIRS})
endif()

block(PROPAGATE METIS_FOUND)
  set(CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
  find_package(METIS)
endblock()
