# Cross-compiles for arm64 against what scripts/test arm64 unpacks, and runs the results under qemu.
cmake_path(SET arm64 NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../build/dependencies/arm64)
set(libraries ${arm64}/root/usr/lib/aarch64-linux-gnu)
file(GLOB gcc ${arm64}/tools/lib/gcc/aarch64-conda-linux-gnu/*)

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_SYSROOT ${arm64}/root)
set(CMAKE_CXX_COMPILER clang++-22)
set(CMAKE_CXX_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_CXX_FLAGS_INIT --gcc-install-dir=${gcc})
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${gcc}/include/c++/aarch64-conda-linux-gnu)
set(linking "--ld-path=${arm64}/tools/bin/aarch64-conda-linux-gnu-ld -Wl,--allow-shlib-undefined")
set(CMAKE_EXE_LINKER_FLAGS_INIT ${linking})
set(CMAKE_SHARED_LINKER_FLAGS_INIT ${linking})
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L ${CMAKE_SYSROOT} -E LD_LIBRARY_PATH=${gcc}:${libraries})

# The launcher is this machine's, and has no compiler wrapper for arm64 beside it.
set(MPIEXEC_EXECUTABLE /usr/bin/mpiexec.mpich CACHE FILEPATH "")
set(MPI_SKIP_COMPILER_WRAPPER ON)
set(MPI_CXX_HEADER_DIR ${CMAKE_SYSROOT}/usr/include/aarch64-linux-gnu/mpich CACHE PATH "")
set(MPI_CXX_LIB_NAMES mpich CACHE STRING "")
