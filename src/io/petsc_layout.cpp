#include "petsc_layout.hpp"

#include <partita/core/pack.hpp>

#include <array>
#include <bit>
#include <cstring>

namespace partita::detail {
namespace {

constexpr std::int64_t vector_class = 1211214;
constexpr std::int64_t matrix_class = 1211216;

template <class Number> Number from_big_endian(const std::byte* bytes) {
  BitsOf<Number> bits = 0;
  std::memcpy(&bits, bytes, sizeof bits);
  return std::bit_cast<Number>(std::endian::native == std::endian::big ? bits : std::byteswap(bits));
}

}  // namespace

std::optional<PetscVectorLayout> PetscVectorLayout::of(const BinaryFile& file) {
  std::array<std::byte, 16> head{};
  file.read(0, std::span(head).first(std::min(file.size(), std::ssize(head))));
  const bool has_long_ids = from_big_endian<std::int32_t>(head.data()) == 0;
  const Offset id_bytes = has_long_ids ? 8 : 4;
  const auto id = [&](int k) {
    const std::byte* const at = &head.at(k * id_bytes);
    return has_long_ids ? from_big_endian<std::int64_t>(at) : from_big_endian<std::int32_t>(at);
  };
  if (id(0) == matrix_class) {
    throw Error("{}: this is a PETSc matrix, not a vector", file.name());
  }
  if (id(0) != vector_class) {
    return std::nullopt;
  }
  const GlobalId size = id(1);
  const Offset body = file.size() - 2 * id_bytes;
  for (const Offset entry_bytes : {8, 16, 4}) {
    if (body >= 0 && body % entry_bytes == 0 && body / entry_bytes == size) {
      return PetscVectorLayout{.size = size,
                               .head_bytes = 2 * id_bytes,
                               .real_bytes = std::min<Offset>(entry_bytes, 8),
                               .is_complex = entry_bytes == 16};
    }
  }
  throw Error("{}: a PETSc vector of {} entries is promised, but {} bytes follow; the file is truncated or holds more "
              "than one object",
              file.name(), size, std::max<Offset>(body, 0));
}

template <Scalar T>
PartitionedVector<T> PetscVectorLayout::read(const BinaryFile& file, const Communicator& comm) const {
  const Offset entry_bytes = real_bytes * (is_complex ? 2 : 1);
  require_memory(comm, static_cast<double>(size) * static_cast<double>(entry_bytes + 2 * sizeof(T)) / comm.size(),
                 compose("{}: a vector of {} entries", file.name(), size));
  const Partition partition = Partition::uniform(comm, size);
  Buffer<std::byte> bytes(partition.own_size() * entry_bytes);
  file.read(head_bytes + even_share(size, comm.size(), comm.rank()).begin * entry_bytes, bytes);
  const auto real_at = [&](Offset byte) {
    return static_cast<Real<T>>(real_bytes == 8 ? from_big_endian<double>(&bytes[byte])
                                                : from_big_endian<float>(&bytes[byte]));
  };
  Buffer<T> values(partition.own_size());
  for (Offset i = 0; i < std::ssize(values); ++i) {
    values[i] = real_at(i * entry_bytes);
    if constexpr (partita::is_complex<T>) {
      values[i].imag(is_complex ? real_at(i * entry_bytes + real_bytes) : 0);
    }
  }
  return {partition, values};
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedVector<T> PetscVectorLayout::read(const BinaryFile&, const Communicator&) const;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
