# The compiler requirement, and the flags of Partita's own targets. They stay within its folders.

if(NOT ((CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16) OR
        (CMAKE_CXX_COMPILER_ID STREQUAL Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 22)))
  message(FATAL_ERROR
    "Partita needs GCC 16 or clang 22, but found ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow)
# GCC reports bounds in branches of Eigen's SIMD loops that small fixed sizes never take.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-array-bounds>)
# In a unity build, GCC takes every source for a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# Kernels fuse products and sums only where they say so, and then in loop tails too. Reproducible mode
# relies on that.
add_compile_options(-ffp-contract=off -fno-math-errno)
# Eigen 5's kernels for triangular systems with AVX-512 do not compile without warnings.
add_compile_definitions(EIGEN_USE_AVX512_TRSM_KERNELS=0)
if(PARTITA_NATIVE)
  add_compile_options(-march=native)
endif()
