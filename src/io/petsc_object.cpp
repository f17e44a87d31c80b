#include "petsc_object.hpp"

#include "shares.hpp"

#include <partita/assembly/from_csr.hpp>
#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <cstring>
#include <numeric>

namespace partita::detail {
namespace {

/// Reads the numbers `range` of an array of `Stored` that starts at byte `start`. Collective.
template <class Stored, class Number> Buffer<Number> read_numbers(const BinaryFile& file, Offset start, Range range) {
  Buffer<Number> numbers = agree(file.comm(), [&] { return buffer_to_fill<Number>(range.size()); });
  // They are read into the end of their place, so widening them from the front overwrites none too early.
  const std::span<std::byte> stored = std::as_writable_bytes(std::span(numbers)).last(range.size() * sizeof(Stored));
  file.read(start + range.begin * Offset{sizeof(Stored)}, stored);
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    BitsOf<Stored> word{};
    std::memcpy(&word, &stored[k * sizeof word], sizeof word);
    numbers[k] = std::bit_cast<Stored>(big_endian(word));
  }
  return numbers;
}

Buffer<GlobalId> read_ids(const BinaryFile& file, Offset id_bytes, Offset start, Range range) {
  return id_bytes == 8 ? read_numbers<std::int64_t, GlobalId>(file, start, range)
                       : read_numbers<std::int32_t, GlobalId>(file, start, range);
}

template <Scalar T> Buffer<T> read_values(const BinaryFile& file, const PetscObject& object, Range range) {
  if (object.is_complex() && !is_complex<T>) {
    throw Error("{}: the entries are complex, and cannot be read as real", file.name());
  }
  const Offset parts = object.is_complex() ? 2 : 1;
  const Range reals{.begin = range.begin * parts, .end = range.end * parts};
  Buffer<double> read = object.entry_bytes == 4 ? read_numbers<float, double>(file, object.values, reals)
                                                : read_numbers<double, double>(file, object.values, reals);
  if constexpr (std::same_as<T, double>) {
    return read;
  }
  const auto overflows = [](double value) { return std::isinf(static_cast<Real<T>>(value)) && std::isfinite(value); };
  if (all_reduce(file.comm(), std::ranges::any_of(read, overflows), Op::max)) {
    throw Error("{}: a value is too large for single precision", file.name());
  }
  Buffer<T> values(range.size());
  for (Offset k = 0; k < range.size(); ++k) {
    values[k] = static_cast<Real<T>>(read[k * parts]);
    if constexpr (is_complex<T>) {
      values[k].imag(parts == 2 ? static_cast<Real<T>>(read[2 * k + 1]) : 0);
    }
  }
  return values;
}

bool starts_object(const BinaryFile& file, Offset id_bytes, Offset start) {
  if (file.size() - start < id_bytes) {
    return false;
  }
  const GlobalId kind = read_ids(file, id_bytes, start, {.end = 1}).front();
  return kind == PetscObject::vector || kind == PetscObject::matrix;
}

PetscObject object_at(const BinaryFile& file, Offset id_bytes, Offset start) {
  PetscObject object{.kind = static_cast<PetscObject::Kind>(read_ids(file, id_bytes, start, {.end = 1}).front()),
                     .id_bytes = id_bytes};
  const bool is_matrix = object.kind == PetscObject::matrix;
  const Buffer<GlobalId> sizes = read_ids(file, id_bytes, start, {.begin = 1, .end = is_matrix ? 4 : 2});
  object.rows = sizes.front();
  object.columns = is_matrix ? sizes[1] : 1;
  object.entries = sizes.back();
  object.body = start + (1 + std::ssize(sizes)) * id_bytes;
  if (is_matrix && object.entries == -1) {
    throw Error("{}: this matrix is in PETSc's native dense format; save it in the default one", file.name());
  }
  if (std::ranges::min(sizes) >= 0 && std::max(object.rows, object.entries) <= file.size()) {
    object.values = object.body + (is_matrix ? (object.rows + object.entries) * id_bytes : 0);
    for (const Offset entry_bytes : {8, 16, 4}) {
      object.entry_bytes = entry_bytes;
      if (const Offset end = object.values + object.entries * entry_bytes;
          end == file.size() || starts_object(file, id_bytes, end)) {
        return object;
      }
    }
  }
  throw Error("{}: a PETSc {} of {} entries is promised, but {} bytes follow; the file is truncated or damaged",
              file.name(), is_matrix ? "matrix" : "vector", object.entries, file.size() - object.body);
}

}  // namespace

std::optional<PetscObject> PetscObject::find(const BinaryFile& file, Kind wanted) {
  const Offset id_bytes = starts_object(file, 4, 0) ? 4 : 8;
  if (!starts_object(file, id_bytes, 0)) {
    return std::nullopt;
  }
  const std::string_view name = wanted == matrix ? "matrix" : "vector";
  std::optional<PetscObject> found;
  for (Offset start = 0; start < file.size();) {
    const PetscObject object = object_at(file, id_bytes, start);
    if (object.kind == wanted && std::exchange(found, object)) {
      throw Error("{}: this PETSc file holds more than one {}", file.name(), name);
    }
    start = object.values + object.entries * object.entry_bytes;
  }
  if (!found) {
    throw Error("{}: this is a PETSc {}, not a {}", file.name(), wanted == matrix ? "vector" : "matrix", name);
  }
  return found;
}

template <Scalar T> PartitionedVector<T> PetscObject::read_vector(const BinaryFile& file) const {
  const Communicator& comm = file.comm();
  require_memory(comm, static_cast<double>(rows) * static_cast<double>(2 * (entry_bytes + sizeof(T))) / comm.size(),
                 compose("{}: a vector of {} entries", file.name(), rows));
  const Partition partition = Partition::uniform(comm, rows);
  return {partition, read_values<T>(file, *this, even_share(rows, comm.size(), comm.rank()))};
}

template <Scalar T> PartitionedSparseMatrix<T> PetscObject::read_matrix(const BinaryFile& file, int block_size) const {
  const Phase phase("read");
  const Communicator& comm = file.comm();
  const auto [row_ids, column_ids] =
      partitions_for<T>(comm, file.name(), {.rows = rows, .columns = columns, .entries = entries}, block_size);
  const GlobalId first_row = exclusive_sum(comm, GlobalId{row_ids.own_size()});
  const Buffer<GlobalId> lengths =
      read_ids(file, id_bytes, body, {.begin = first_row, .end = first_row + row_ids.own_size()});
  const bool are_valid =
      std::ranges::all_of(lengths, [&](GlobalId length) { return 0 <= length && length <= entries; });
  const Offset count =
      are_valid ? std::ranges::fold_left(lengths, Offset{0},
                                         [&](Offset sum, Offset length) { return std::min(sum + length, entries + 1); })
                : 0;
  if (!all_reduce(comm, are_valid && count <= entries, Op::min) || all_reduce(comm, count, Op::sum) != entries) {
    throw Error("{}: the row lengths do not add up to the {} entries promised", file.name(), entries);
  }

  const Offset first = exclusive_sum(comm, count);
  const Range mine{.begin = first, .end = first + count};
  const Buffer<GlobalId> ids = read_ids(file, id_bytes, body + rows * id_bytes, mine);
  Buffer<Offset> offsets(lengths.size() + 1, 0);
  std::inclusive_scan(lengths.begin(), lengths.end(), offsets.begin() + 1);
  agree_at(comm, file.name(), [&] {
    if (const auto bad = std::ranges::find_if(ids, [&](GlobalId id) { return id < 0 || id >= columns; });
        bad != ids.end()) {
      const auto row = std::ranges::upper_bound(offsets, bad - ids.begin()) - offsets.begin() - 1;
      throw LocalError("row {} has column {}, but the matrix has {} columns", first_row + row, *bad, columns);
    }
  });
  return from_own_rows<T>(row_ids, column_ids, std::move(offsets), ids, read_values<T>(file, *this, mine));
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedVector<T> PetscObject::read_vector(const BinaryFile&) const;                                     \
  template PartitionedSparseMatrix<T> PetscObject::read_matrix(const BinaryFile&, int) const;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
