#include "mpi_calls.hpp"

#include <partita/core/profile.hpp>

#include <array>

namespace partita::detail {

void check(int code, const char* call) {
  if (code != MPI_SUCCESS) {
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw LocalError("{} failed: {}", call, std::string_view(text.data(), length));
  }
}

void post_messages(Operation& operation, Tag tag, std::size_t item_bytes, const std::byte* sent,
                   const Segments& outgoing, std::byte* received, const Segments& incoming) {
  const Communicator& comm = operation.comm();
  const auto post = [&](const auto& call, const char* name, auto* base, const Segments& segments) {
    for (const Segment& segment : segments) {
      if (segment.rank != comm.rank()) {
        for_each_chunk(comm, segment.count * item_bytes, 1, [&](std::size_t offset, int length) {
          check(call(base + segment.offset * item_bytes + offset, length, MPI_BYTE, segment.rank, tag, comm.native(),
                     operation.add_request()),
                name);
        });
      }
    }
  };
  post(MPI_Irecv, "MPI_Irecv", received, incoming);
  post(MPI_Isend, "MPI_Isend", sent, outgoing);
}

void keep_own_segment(const Communicator& comm, std::size_t item_bytes, const std::byte* sent, Memory sent_memory,
                      const Segments& outgoing, std::byte* received, Memory received_memory, const Segments& incoming) {
  for (const Segment& from : outgoing) {
    if (from.rank == comm.rank()) {
      const Segment& to = *std::ranges::find(incoming, from.rank, &Segment::rank);
      copy_bytes(received + to.offset * item_bytes, received_memory, sent + from.offset * item_bytes, sent_memory,
                 from.count * item_bytes);
    } else {
      traffic().messages += 1;
      traffic().bytes += from.count * static_cast<Offset>(item_bytes);
    }
  }
}

}  // namespace partita::detail
