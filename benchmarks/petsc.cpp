#include "petsc.hpp"

#include <algorithm>
#include <numeric>

#include <map>

namespace partita::bench {

Owned<Vec> to_petsc(const PartitionedVector<double>& x) {
  Vec copy = nullptr;
  check(VecCreate(PETSC_COMM_WORLD, &copy));
  check(VecSetSizes(copy, x.partition().own_size(), PETSC_DETERMINE));
  check(VecSetBlockSize(copy, x.partition().block_size()));
  check(VecSetType(copy, VECSTANDARD));
  PetscScalar* values = nullptr;
  check(VecGetArray(copy, &values));
  std::ranges::copy(x.own_values(), values);
  check(VecRestoreArray(copy, &values));
  return {copy, VecDestroy};
}

Owned<Mat> to_petsc(const PartitionedSparseMatrix<double>& a, MatType type) {
  const CsrMatrix<double> plain = unblocked(a.local());
  const IdMap ids = a.columns().map(Memory::host);
  const std::vector<PetscInt> offsets(std::from_range, plain.pattern.offsets.host);
  const std::vector<PetscInt> columns(std::from_range,
                                      plain.pattern.indices.host |
                                          std::views::transform([&](LocalId local) { return ids.to_global(local); }));
  Mat matrix = nullptr;
  check(MatCreate(PETSC_COMM_WORLD, &matrix));
  check(MatSetSizes(matrix, a.rows().own_size(), a.columns().own_size(), PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetBlockSizes(matrix, a.block().rows, a.block().columns));
  check(MatSetType(matrix, MATAIJ));
  const HostArray<double> values = plain.values.on_host();
  check(MatSeqAIJSetPreallocationCSR(matrix, offsets.data(), columns.data(), values.data()));
  check(MatMPIAIJSetPreallocationCSR(matrix, offsets.data(), columns.data(), values.data()));
  if (std::string_view(type) == MATSBAIJ) {
    check(MatSetOption(matrix, MAT_SYMMETRIC, PETSC_TRUE));
  }
  check(MatConvert(matrix, type, MAT_INPLACE_MATRIX, &matrix));
  return {matrix, MatDestroy};
}

Owned<KSP> make_solver(Mat a, const std::string& options) {
  // Nested solvers read their options late, so each solver keeps its own under a prefix.
  static std::map<std::string, std::string> prefixes;
  const auto [entry, is_new] = prefixes.try_emplace(options, compose("solver{}_", prefixes.size()));
  if (is_new) {
    check(PetscOptionsPrefixPush(nullptr, entry->second.c_str()));
    check(PetscOptionsInsertString(nullptr, options.c_str()));
    check(PetscOptionsPrefixPop(nullptr));
  }
  KSP solver = nullptr;
  check(KSPCreate(PETSC_COMM_WORLD, &solver));
  check(KSPSetOptionsPrefix(solver, entry->second.c_str()));
  check(KSPSetOperators(solver, a, a));
  check(KSPSetFromOptions(solver));
  return {solver, KSPDestroy};
}

double fresh_norm(Vec x, NormType type) {
  PetscScalar* values = nullptr;
  check(VecGetArray(x, &values));
  check(VecRestoreArray(x, &values));
  PetscReal result = 0;
  check(VecNorm(x, type, &result));
  return result;
}

PartitionedVector<double> rough_vector(const Partition& partition, int seed, double low) {
  const auto value_at = KOKKOS_LAMBDA(GlobalId id) { return low + noise_of(seed, id); };
  return {partition, value_at};
}

}  // namespace partita::bench
