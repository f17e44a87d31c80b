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

inline constexpr std::string_view true_residual_cg = "-ksp_type cg -ksp_norm_type unpreconditioned -ksp_rtol 1e-8";

struct MultigridRoute {
  std::string_view name;
  std::string_view options;
};

inline constexpr std::array multigrid_routes{
    MultigridRoute{"GAMG", "-pc_type gamg -pc_gamg_aggressive_square_graph false -pc_gamg_reuse_interpolation"},
    MultigridRoute{"GAMG, plain MIS", "-pc_type gamg -pc_gamg_aggressive_coarsening 0 -pc_gamg_reuse_interpolation"},
    MultigridRoute{"BoomerAMG",
                   "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i "
                   "-pc_hypre_boomeramg_P_max 4 "
                   "-pc_hypre_boomeramg_agg_nl 1 -pc_hypre_boomeramg_relax_type_down l1-Gauss-Seidel "
                   "-pc_hypre_boomeramg_relax_type_up backward-l1-Gauss-Seidel -pc_hypre_boomeramg_no_CF"}};

/// A solver with the given command-line options.
Owned<KSP> make_solver(Mat a, const std::string& options);

/// PETSc caches norms until a vector is touched, so this touches it first.
double fresh_norm(Vec x, NormType type = NORM_2);

/// A vector of rough values between `low` and `low + 1`.
PartitionedVector<double> rough_vector(const Partition& partition, int seed, double low = -0.5);

}  // namespace partita::bench
