#pragma once

#include <partita/comm/binary_file.hpp>
#include <partita/vector/partitioned_vector.hpp>

#include <optional>

namespace partita::detail {

/// The head of a PETSc binary vector. The format does not record its types, so they follow from the
/// file's length; eight bytes an entry count as a double.
struct PetscVectorLayout {
  /// Nothing if the file does not start as such a vector does. Collective.
  static std::optional<PetscVectorLayout> of(const BinaryFile& file);

  /// Collective.
  template <Scalar T> PartitionedVector<T> read(const BinaryFile& file, const Communicator& comm) const;

  GlobalId size;
  Offset head_bytes;
  Offset real_bytes;
  bool is_complex;
};

}  // namespace partita::detail
