#include <partita/comm/collectives.hpp>

#include "mpi_calls.hpp"

#include <partita/core/profile.hpp>

namespace partita::detail {
namespace {

struct Datatype {
  MPI_Datatype handle;
  std::size_t bytes;
};

Datatype datatype_of(WireType type) {
  switch (type) {
    case WireType::uint32: return {MPI_UINT32_T, sizeof(std::uint32_t)};
    case WireType::uint64: return {MPI_UINT64_T, sizeof(std::uint64_t)};
    case WireType::int64: return {MPI_INT64_T, sizeof(std::int64_t)};
    case WireType::float32: return {MPI_FLOAT, sizeof(float)};
    case WireType::float64: return {MPI_DOUBLE, sizeof(double)};
    case WireType::wide: return {MPI_LONG_DOUBLE, sizeof(Wide)};
  }
  std::unreachable();
}

MPI_Op builtin_op(Op op) {
  switch (op) {
    case Op::sum: return MPI_SUM;
    case Op::product: return MPI_PROD;
    case Op::min: return MPI_MIN;
    case Op::max: return MPI_MAX;
    case Op::replace: break;
  }
  std::unreachable();
}

void announce(const Communicator& comm, const char* name, std::size_t bytes, std::uint64_t detail = 0) {
  comm.enter(name, hash_of(bytes, detail));
  traffic().collectives += 1;
  traffic().bytes += static_cast<Offset>(bytes);
}

int reduce_chunk(const Communicator& comm, Pattern pattern, void* data, int count, MPI_Datatype type, MPI_Op op,
                 MPI_Request* request) {
  MPI_Comm native = comm.native();
  switch (pattern.kind) {
    case Pattern::Kind::all_reduce:
      return request != nullptr ? MPI_Iallreduce(MPI_IN_PLACE, data, count, type, op, native, request)
                                : MPI_Allreduce(MPI_IN_PLACE, data, count, type, op, native);
    case Pattern::Kind::scan:
      return request != nullptr ? MPI_Iscan(MPI_IN_PLACE, data, count, type, op, native, request)
                                : MPI_Scan(MPI_IN_PLACE, data, count, type, op, native);
    case Pattern::Kind::reduce:
      return comm.rank() == pattern.root
                 ? MPI_Ireduce(MPI_IN_PLACE, data, count, type, op, pattern.root, native, request)
                 : MPI_Ireduce(data, nullptr, count, type, op, pattern.root, native, request);
  }
  std::unreachable();
}

}  // namespace

void require_rank(const Communicator& comm, int root) {
  if (root < 0 || root >= comm.size()) {
    throw Error("root {} is not one of the {} ranks", root, comm.size());
  }
}

void reduce_wire(const Communicator& comm, Pattern pattern, std::span<std::byte> bytes, WireType type, Op op,
                 Operation* operation) {
  require_rank(comm, pattern.root);
  announce(comm, operation != nullptr ? "a nonblocking reduction" : "a reduction", bytes.size(),
           hash_of(std::to_underlying(pattern.kind), pattern.root, std::to_underlying(type), std::to_underlying(op)));
  if (comm.size() == 1) {
    return;
  }
  const Datatype datatype = datatype_of(type);
  for_each_chunk(comm, bytes.size() / datatype.bytes, datatype.bytes, [&](std::size_t offset, int count) {
    check(reduce_chunk(comm, pattern, &bytes[offset * datatype.bytes], count, datatype.handle, builtin_op(op),
                       operation != nullptr ? operation->add_request() : nullptr),
          "a reduction");
  });
}

void broadcast_bytes(const Communicator& comm, std::span<std::byte> bytes, int root) {
  require_rank(comm, root);
  announce(comm, "broadcast", bytes.size(), root);
  for_each_chunk(comm, bytes.size(), 1, [&](std::size_t offset, int count) {
    check(MPI_Bcast(&bytes[offset], count, MPI_BYTE, root, comm.native()), "MPI_Bcast");
  });
}

void all_gather_bytes(const Communicator& comm, std::span<const std::byte> mine, std::byte* all, Operation* operation) {
  announce(comm, operation != nullptr ? "a nonblocking all_gather" : "all_gather", mine.size());
  const int count = narrow<int>(mine.size(), "the size of a gathered value");
  check(operation != nullptr ? MPI_Iallgather(mine.data(), count, MPI_BYTE, all, count, MPI_BYTE, comm.native(),
                                              operation->add_request())
                             : MPI_Allgather(mine.data(), count, MPI_BYTE, all, count, MPI_BYTE, comm.native()),
        "MPI_Allgather");
}

void all_to_all_bytes(const Communicator& comm, std::span<const std::byte> sent, std::byte* received) {
  require_same(comm, std::ssize(sent), "the number of bytes for all_to_all");
  announce(comm, "all_to_all", sent.size());
  const int count = narrow<int>(sent.size() / comm.size(), "the number of bytes for each rank");
  if (count > 0) {
    check(MPI_Alltoall(sent.data(), count, MPI_BYTE, received, count, MPI_BYTE, comm.native()), "MPI_Alltoall");
  }
}

}  // namespace partita::detail
