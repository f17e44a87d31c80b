#pragma once

#include <partita/comm/binary_file.hpp>
#include <partita/core/pack.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// Converts between this machine's byte order and PETSc's, which is big-endian.
template <std::integral Bits> Bits big_endian(Bits bits) {
  return std::endian::native == std::endian::big ? bits : std::byteswap(bits);
}

/// A vector or matrix in a PETSc binary file. The format does not record its number types, so they follow from
/// where the object ends; eight bytes an entry count as a double.
struct PetscObject {
  /// PETSc's class ids.
  enum Kind : std::int32_t { vector = 1211214, matrix = 1211216 };

  /// The file's one object of that kind, or nothing if this is not a PETSc file. Collective.
  static std::optional<PetscObject> find(const BinaryFile& file, Kind wanted);

  bool is_complex() const { return entry_bytes == 16; }

  /// Collective.
  template <Scalar T> PartitionedVector<T> read_vector(const BinaryFile& file) const;
  template <Scalar T> PartitionedSparseMatrix<T> read_matrix(const BinaryFile& file, int block_size) const;

  Kind kind = vector;
  GlobalId rows = 0;
  GlobalId columns = 1;
  Offset entries = 0;
  Offset id_bytes = 0;
  Offset entry_bytes = 0;
  /// Where the head ends, and where the values start. A matrix has its row lengths and columns between the two.
  Offset body = 0;
  Offset values = 0;
};

}  // namespace partita::detail
