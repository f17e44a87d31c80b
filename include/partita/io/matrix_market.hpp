#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

#include <filesystem>

namespace partita {

/// What the head of a Matrix Market file declares.
struct MatrixMarketHeader {
  enum class Field : std::uint8_t { real, complex, pattern };
  enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

  GlobalId rows = 0;
  GlobalId columns = 0;
  /// The entries in the file, before any mirroring.
  Offset entries = 0;
  bool is_array = false;
  /// Integers count as real.
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
};

/// Collective.
MatrixMarketHeader read_matrix_market_header(const Communicator& comm, const std::filesystem::path& path);

/// Reads a matrix, plain or gzip-compressed, onto uniform partitions. Each rank parses its own share of
/// the file. A bad file is an `Error` of the form `file:line: cause`. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> read_matrix_market(const Communicator& comm, const std::filesystem::path& path,
                                              int block_size = 1);

/// Writes a vector as an array in global order. Every number reads back exactly. Collective.
template <Scalar T> void write_matrix_market(const std::filesystem::path& path, const PartitionedVector<T>& x);

/// Writes every stored entry of a matrix, as general coordinates by rows. Collective.
template <Scalar T> void write_matrix_market(const std::filesystem::path& path, const PartitionedSparseMatrix<T>& a);

}  // namespace partita
