#pragma once

#include <partita/vector/partitioned_vector.hpp>

#include <filesystem>
#include <string>

namespace partita {

/// A file that holds a vector: Matrix Market with one row or column, PETSc binary, or text with one
/// number a line. The contents tell which. An empty file is an empty vector.
class VectorFile {
public:
  /// Reads the head of the file. Collective.
  VectorFile(Communicator comm, std::filesystem::path path);

  bool is_complex() const { return is_complex_; }
  /// The first line of a text file, if that is no number and so is skipped.
  const std::optional<std::string>& title() const { return title_; }

  /// Reads the vector onto a uniform partition. A bad file is an `Error` that names the cause. Collective.
  template <Scalar T> PartitionedVector<T> read() const;

private:
  enum class Format : std::uint8_t { matrix_market, petsc_binary, text };

  Communicator comm_;
  std::filesystem::path path_;
  Format format_ = Format::text;
  bool is_complex_ = false;
  std::optional<std::string> title_;
};

}  // namespace partita
