#pragma once

#include <partita/partition/partition.hpp>

namespace partita::detail {

/// Registers each rank's own ids, which together must be `0 .. N - 1`, in a table of which every
/// rank keeps an even share. Returns the search in that table. Collective.
Partition::OwnerSearch make_directory(const Communicator& comm, std::span<const GlobalId> own);

}  // namespace partita::detail
