find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(bench_harness OBJECT harness.cpp)
target_link_libraries(bench_harness PUBLIC partita::partita nlohmann_json::nlohmann_json)

add_executable(partita-bench-report report/main.cpp report/tables.cpp report/chart.cpp)
target_link_libraries(partita-bench-report PRIVATE nlohmann_json::nlohmann_json)

if(Kokkos_ENABLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  add_executable(partita-bench-gpu gpu/main.cpp)
  target_link_libraries(partita-bench-gpu PRIVATE bench_harness CUDA::cusparse CUDA::cublas)
  return()
elseif(PARTITA_CUDA_HEADERS)  # For the linter.
  add_library(bench_gpu OBJECT gpu/main.cpp)
  target_include_directories(bench_gpu SYSTEM PRIVATE ${PARTITA_CUDA_HEADERS})
  target_link_libraries(bench_gpu PRIVATE bench_harness)
endif()

find_path(PETSC_INCLUDE_DIR petsc.h HINTS ${PETSC_DIR}/include REQUIRED)
find_library(PETSC_LIBRARY petsc HINTS ${PETSC_DIR}/lib REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX /harness.cpp$)
add_executable(partita-bench ${sources})
target_include_directories(partita-bench SYSTEM PRIVATE ${PETSC_INCLUDE_DIR})
target_link_libraries(partita-bench PRIVATE bench_harness CLI11::CLI11 ZLIB::ZLIB ${PETSC_LIBRARY})
# The plain loops that serve as peers get the compiler's best, as they would in a user's program.
target_compile_options(partita-bench PRIVATE -ffp-contract=fast)
set_target_properties(partita-bench PROPERTIES UNITY_BUILD_BATCH_SIZE 7)

add_executable(petsc-peer peer/main.cpp)
target_include_directories(petsc-peer SYSTEM PRIVATE ${PETSC_INCLUDE_DIR})
target_link_libraries(petsc-peer PRIVATE MPI::MPI_CXX ${PETSC_LIBRARY})
