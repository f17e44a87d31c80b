#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include <petscksp.h>
#include <petscsf.h>

#include <memory>

// PETSc objects that hold the same data as Partita's, on the same contiguous partitions.

namespace partita::bench {

inline void check(PetscErrorCode code) {
  if (code != PETSC_SUCCESS) {
    throw LocalError("PETSc failed with code {}", static_cast<int>(code));
  }
}

/// Shares a PETSc object, and destroys it with its last copy.
template <class Handle> class Owned {
public:
  Owned(Handle handle, PetscErrorCode (*destroy)(Handle*))
      : handle_(handle, [destroy](Handle last) { destroy(&last); }) {}
  explicit(false) operator Handle() const { return handle_.get(); }

private:
  std::shared_ptr<std::remove_pointer_t<Handle>> handle_;
};

Owned<Vec> to_petsc(const PartitionedVector<double>& x);
/// `type` is `MATAIJ`, `MATBAIJ`, `MATSBAIJ` or `MATSELL`.
Owned<Mat> to_petsc(const PartitionedSparseMatrix<double>& a, MatType type);

/// A solver with the given command-line options.
Owned<KSP> make_solver(Mat a, const std::string& options);

/// PETSc caches norms until a vector is touched, so this touches it first.
double fresh_norm(Vec x, NormType type = NORM_2);

/// A vector of rough values between `low` and `low + 1`.
PartitionedVector<double> rough_vector(const Partition& partition, int seed, double low = -0.5);

}  // namespace partita::bench
