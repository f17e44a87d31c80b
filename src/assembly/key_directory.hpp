#pragma once

#include <partita/assembly/key.hpp>
#include <partita/comm/mail.hpp>

namespace partita::detail {

/// What the ranks that have a key agree on.
struct KeyVerdict {
  /// The key's place among all keys.
  GlobalId ordinal;
  int owner;
};

/// Settles the owner of each of this rank's distinct, ascending `keys`. A rank that has a key only in
/// ghost cells, as `is_weak` says, owns it only if all do. Collective.
template <class K>
Buffer<KeyVerdict> settle_keys(const Communicator& comm, std::span<const K> keys, std::span<const char> is_weak);

}  // namespace partita::detail
