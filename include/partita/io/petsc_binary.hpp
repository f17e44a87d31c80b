#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include <filesystem>

// Writing what PETSc's `MatLoad` and `VecLoad` read. `MatrixFile` and `VectorFile` read it back. Numbers are
// written in double precision, real or complex as `T` is.

namespace partita {

/// The width of the integers in the PETSc build that will read a file.
enum class PetscIndices : std::uint8_t { bits32, bits64 };

/// Collective.
template <Scalar T>
void write_petsc_binary(const std::filesystem::path& path, const PartitionedVector<T>& x,
                        PetscIndices indices = PetscIndices::bits32);

/// Collective.
template <Scalar T>
void write_petsc_binary(const std::filesystem::path& path, const PartitionedSparseMatrix<T>& a,
                        PetscIndices indices = PetscIndices::bits32);

}  // namespace partita
