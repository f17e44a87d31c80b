# What the library needs. Lists in `partita_missing` what was not found. The installed package reads this file too.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 COMPONENTS CXX)
find_package(ZLIB)
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 NO_MODULE)
endif()
if(NOT TARGET Kokkos::kokkos)
  # Kokkos 3 would otherwise warn, and force this into the cache.
  if(NOT DEFINED CMAKE_CXX_EXTENSIONS)
    set(CMAKE_CXX_EXTENSIONS OFF)
  endif()
  find_package(Kokkos)
endif()

# Debian's Kokkos 3.4 names an include folder that does not exist.
if(Kokkos_PACKAGE_LIST AND TARGET Kokkos::kokkos)
  cmake_path(NORMAL_PATH Kokkos_INCLUDE_DIRS)
  set_target_properties(Kokkos::kokkos PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${Kokkos_INCLUDE_DIRS})
endif()

block(PROPAGATE METIS_FOUND partita_missing)
  set(CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
  find_package(METIS)

  set(partita_missing "")
  foreach(target MPI::MPI_CXX ZLIB::ZLIB Eigen3::Eigen Kokkos::kokkos)
    if(NOT TARGET ${target})
      list(APPEND partita_missing ${target})
    endif()
  endforeach()
endblock()
