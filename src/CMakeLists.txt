file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(partita ${sources})
add_library(partita::partita ALIAS partita)

set(PARTITA_HAS_METIS ${METIS_FOUND})
configure_file(${PROJECT_SOURCE_DIR}/cmake/config.hpp.in ${PROJECT_BINARY_DIR}/include/partita/config.hpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
target_sources(partita PUBLIC FILE_SET HEADERS
  BASE_DIRS ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include
  FILES ${headers} ${PROJECT_BINARY_DIR}/include/partita/config.hpp)
target_compile_features(partita PUBLIC cxx_std_23)
# A user's shared library, such as a Python module, can then hold it, at no cost to inlining.
set_target_properties(partita PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(partita PRIVATE -fno-semantic-interposition)
# Eigen's alignment and kernels depend on -march and on its version. Under a name of its own, the library's copy cannot
# be merged with a program's by the linker. No Eigen type passes through a compiled function.
target_compile_definitions(partita PRIVATE Eigen=PartitaEigen)
target_link_libraries(partita
  PUBLIC MPI::MPI_CXX Kokkos::kokkos Eigen3::Eigen
  PRIVATE ZLIB::ZLIB)
if(METIS_FOUND)
  target_link_libraries(partita PRIVATE METIS::METIS)
endif()
target_precompile_headers(partita PRIVATE <Kokkos_Core.hpp> <algorithm> <complex> <format> <functional> <ranges>)

# A unity build compiles each folder as one file, which halves the time from clean.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(partita PROPERTIES UNITY_BUILD ON)
endif()
set_target_properties(partita PROPERTIES UNITY_BUILD_MODE GROUP
  UNITY_BUILD_CODE_AFTER_INCLUDE "#undef PARTITA_INSTANTIATE\n#undef PARTITA_INSTANTIATE_PAIR")
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

set_source_files_properties(comm/neighbour_graph.cpp PROPERTIES COMPILE_DEFINITIONS "${mpi_features}")

# libFuzzer steers by the branches of the readers alone, so that the tests stay quick.
if(PARTITA_BUILD_FUZZERS)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/partita.dir/Unity/unity_io_cxx.cxx comm/text_file.cpp
    PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)
endif()
