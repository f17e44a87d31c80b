#pragma once

#include <partita/comm/mail.hpp>
#include <partita/comm/pending.hpp>

#include <algorithm>

namespace partita::detail {

/// The tags of Partita's private communicators.
enum Tag : std::uint8_t { even_discovery_tag, odd_discovery_tag, mail_tag, exchange_tag };

/// Raises a `LocalError` with MPI's explanation unless `code` means success.
void check(int code, const char* call);

/// Calls `use(offset, length)` on consecutive pieces of `count` items. Lengths fit an `int` in bytes.
void for_each_chunk(const Communicator& comm, std::size_t count, std::size_t item_bytes, const auto& use) {
  const std::size_t limit = std::max<std::size_t>(1, comm.options().chunk_bytes / item_bytes);
  for (std::size_t offset = 0; offset < count; offset += limit) {
    use(offset, static_cast<int>(std::min(limit, count - offset)));
  }
}

/// Posts one receive and one send per segment, other than this rank's own.
void post_messages(Operation& operation, Tag tag, std::size_t item_bytes, const std::byte* sent,
                   const Segments& outgoing, std::byte* received, const Segments& incoming);

/// Copies this rank's segment for itself, and counts the others as traffic.
void keep_own_segment(const Communicator& comm, std::size_t item_bytes, const std::byte* sent, Memory sent_memory,
                      const Segments& outgoing, std::byte* received, Memory received_memory, const Segments& incoming);

}  // namespace partita::detail
