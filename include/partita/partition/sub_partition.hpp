#pragma once

#include <partita/partition/partition.hpp>

namespace partita {

/// Some of a partition's ids, such as one field or one boundary, numbered contiguously on the same ranks.
class SubPartition {
public:
  /// `chosen` lists local ids of `parent`. An id is in if any rank chooses it, as own or as ghost,
  /// and then so are its ghosts. Ids keep their local order, and the block size is one. Collective.
  SubPartition(Partition parent, std::span<const LocalId> chosen);

  const Partition& parent() const { return parent_; }
  const Partition& partition() const { return partition_; }
  /// The parent's local id for each local id here.
  const Mirrored<LocalId>& parent_ids() const { return parent_ids_; }

private:
  Partition choose(std::span<const LocalId> chosen);

  Partition parent_;
  Mirrored<LocalId> parent_ids_;
  Partition partition_;
};

}  // namespace partita
