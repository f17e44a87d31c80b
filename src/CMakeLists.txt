file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(partita ${sources})
add_library(partita::partita ALIAS partita)

configure_file(${PROJECT_SOURCE_DIR}/cmake/config.hpp.in ${PROJECT_BINARY_DIR}/include/partita/config.hpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.hpp)
target_sources(partita PUBLIC FILE_SET HEADERS
  BASE_DIRS ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include
  FILES ${headers} ${PROJECT_BINARY_DIR}/include/partita/config.hpp)
target_compile_features(partita PUBLIC cxx_std_23)
# Square roots in metrics vectorize only if they need not set errno.
target_compile_options(partita PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)
target_link_libraries(partita
  PUBLIC MPI::MPI_CXX Kokkos::kokkos Eigen3::Eigen
  PRIVATE ZLIB::ZLIB $<TARGET_NAME_IF_EXISTS:METIS::METIS>)
target_precompile_headers(partita PRIVATE <Kokkos_Core.hpp> <algorithm> <complex> <format> <functional> <ranges>)

# A unity build compiles each folder as one file, which halves the time from clean.
set_target_properties(partita PROPERTIES UNITY_BUILD_MODE GROUP
  UNITY_BUILD_CODE_AFTER_INCLUDE "#undef PARTITA_INSTANTIATE\n#undef PARTITA_INSTANTIATE_PAIR")
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

include(${PROJECT_SOURCE_DIR}/cmake/MpiFeatures.cmake)
partita_find_mpi_features(mpi_features)
set_source_files_properties(comm/neighbour_graph.cpp PROPERTIES COMPILE_DEFINITIONS "${mpi_features}")
