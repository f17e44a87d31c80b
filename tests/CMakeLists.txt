find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)

# Tests spend their time in the library, and there is a lot of them to compile.
add_compile_options(-O1)

add_library(hostile_mpi SHARED support/hostile_mpi.cpp)
target_link_libraries(hostile_mpi PUBLIC MPI::MPI_CXX PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(hostile_mpi PRIVATE -fno-sanitize=all)  # It is also preloaded into a shell.

add_library(test_support OBJECT support/main.cpp support/testing.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC hostile_mpi partita::partita GTest::gmock)
target_precompile_headers(test_support PRIVATE support/testing.hpp)

# Lets Open MPI start as root and on few cores, quickly; lets MPICH 5 yield its core.
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=^tcp,openib,ofi,uct
  OMPI_MCA_odls_base_sigkill_timeout=0
  MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=16
  OMP_NUM_THREADS=2 OMP_PROC_BIND=false OMP_WAIT_POLICY=passive KOKKOS_DISABLE_WARNINGS=1)
# Under a sanitizer, UCX must not patch `mmap`, and hwloc must load no plug-ins, which leak.
list(APPEND environment UCX_MEM_EVENTS=no UCX_MEM_MMAP_HOOK_MODE=none HWLOC_PLUGINS_PATH=none
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/mpi_leaks.supp:print_suppressions=0)

function(partita_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RANKS" "")
  if(arg_RANKS)
    set(launcher ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${arg_RANKS} ${MPIEXEC_PREFLAGS} ${CMAKE_CROSSCOMPILING_EMULATOR})
  endif()
  add_test(NAME ${name} COMMAND ${launcher} ${arg_UNPARSED_ARGUMENTS})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment};PARTITA_TEST_RANKS=${arg_RANKS}")
  # Tests on real data need PARTITA_DATA_DIR.
  if(name MATCHES real_data)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "PARTITA_DATA_DIR is not set")
  endif()
endfunction()

foreach(layer core comm partition vector sparse distance assembly solvers io gallery)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_executable(test_${layer} ${sources})
  target_link_libraries(test_${layer} PRIVATE test_support ZLIB::ZLIB)
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    target_precompile_headers(test_${layer} REUSE_FROM test_support)
  endif()
  foreach(ranks 1 2 3 4 7)
    partita_add_test(${layer}.${ranks} RANKS ${ranks} $<TARGET_FILE:test_${layer}> --gtest_filter=-RealData.*:Scaling.*:Soak.*:Threads.*:Huge.*)
  endforeach()
endforeach()

string(REGEX MATCH PERSISTENT persistent "${mpi_features}")
target_compile_definitions(test_support PUBLIC HAS_PERSISTENT_COLLECTIVES=$<BOOL:${persistent}>)

foreach(ranks 1 2 3 4 7)
  foreach(layer distance io)
    partita_add_test(${layer}.real_data.${ranks} RANKS ${ranks} $<TARGET_FILE:test_${layer}> --gtest_filter=RealData.*)
  endforeach()
endforeach()
partita_add_test(scaling RANKS 64 $<TARGET_FILE:test_solvers> --gtest_filter=Scaling.*)
partita_add_test(soak RANKS 2 $<TARGET_FILE:test_solvers> --gtest_filter=Soak.*)
foreach(ranks 1 2)
  partita_add_test(threads.${ranks} RANKS ${ranks} $<TARGET_FILE:test_solvers> --gtest_filter=Threads.*)
  set_tests_properties(threads.${ranks} PROPERTIES SKIP_REGULAR_EXPRESSION "Kokkos has one host thread")
endforeach()

# As tests, the fuzzers take their seeds and a fixed number of mutations. scripts/fuzz runs them for longer.
if(PARTITA_BUILD_FUZZERS)
  foreach(reader matrix vector mesh)
    add_executable(fuzz_${reader} fuzz/fuzz_reader.cpp)
    target_compile_definitions(fuzz_${reader} PRIVATE READER=${reader})
    target_link_libraries(fuzz_${reader} PRIVATE partita::partita -fsanitize=fuzzer)
    file(COPY fuzz/seeds/${reader} DESTINATION corpus)
    partita_add_test(fuzz.${reader} $<TARGET_FILE:fuzz_${reader}> -seed=1 -runs=3000 -timeout=60 corpus/${reader})
  endforeach()
endif()

foreach(check layers manual)
  add_test(NAME ${check} COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/${check}.cmake)
endforeach()

add_library(metric_without_overload OBJECT EXCLUDE_FROM_ALL programs/metric_without_overload.cpp)
target_link_libraries(metric_without_overload PRIVATE partita::partita)
target_compile_definitions(metric_without_overload PRIVATE OMIT_THE_OVERLOAD)
add_test(NAME metric_without_overload COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target metric_without_overload)
set_tests_properties(metric_without_overload PROPERTIES PASS_REGULAR_EXPRESSION "has no reduce_for_distance overload")

if(PARTITA_BUILD_PROGRAMS)
  foreach(name lifecycle faults)
    add_executable(${name} programs/${name}.cpp)
    target_link_libraries(${name} PRIVATE partita::partita)
  endforeach()

  file(GLOB sources CONFIGURE_DEPENDS programs/*_test.cpp)
  add_executable(test_programs programs/launch.cpp ${sources})
  target_include_directories(test_programs PRIVATE .)
  target_link_libraries(test_programs PRIVATE GTest::gmock_main nlohmann_json::nlohmann_json ZLIB::ZLIB)
  target_precompile_headers(test_programs PRIVATE programs/launch.hpp)
  target_compile_definitions(test_programs PRIVATE
    USES_CUDA=$<BOOL:${Kokkos_ENABLE_CUDA}> MPIEXEC="${MPIEXEC_EXECUTABLE}" PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" HOSTILE_MPI="$<TARGET_FILE:hostile_mpi>")
  partita_add_test(programs $<TARGET_FILE:test_programs> --gtest_filter=-RealData.*)
  partita_add_test(programs.real_data $<TARGET_FILE:test_programs> --gtest_filter=RealData.*)
endif()
