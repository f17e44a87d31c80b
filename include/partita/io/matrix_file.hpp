#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include <filesystem>

namespace partita {

/// A file that holds a matrix: Matrix Market or PETSc binary. The contents tell which.
class MatrixFile {
public:
  /// Reads the head of the file. Collective.
  MatrixFile(Communicator comm, std::filesystem::path path);

  bool is_complex() const { return is_complex_; }

  /// Reads the matrix onto uniform partitions, each rank its share. A bad file is an `Error` that names the
  /// cause. Collective.
  template <Scalar T> PartitionedSparseMatrix<T> read(int block_size = 1) const;

private:
  Communicator comm_;
  std::filesystem::path path_;
  bool is_complex_ = false;
};

}  // namespace partita
