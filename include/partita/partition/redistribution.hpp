#pragma once

#include <partita/partition/partition.hpp>

#include <numeric>

namespace partita {

/// Gives each own node of `partition` to the rank that `colours` names for it. The result has the
/// same ids, ascending on each rank, and no ghosts. Collective.
Partition partition_by_colour(const Partition& partition, std::span<const int> colours);

/// The same own and ghost nodes in the same local order, under contiguous global ids. Collective.
Partition renumbered(const Partition& partition);

/// A contiguous partition of the same ids, in which each rank owns as many as it does now. Collective.
Partition contiguous_like(const Partition& partition);

/// A reusable plan that moves own values between two partitions of the same ids.
class Redistribution {
public:
  /// Collective.
  Redistribution(Partition from, Partition to);

  const Partition& from() const { return from_; }
  const Partition& to() const { return to_; }
  /// How many ids move together: a whole node, unless the block sizes differ.
  int width() const { return std::gcd(from_.block_size(), to_.block_size()); }
  /// Its roots are the own ids of `from` in groups of `width()`, and its leaves those of `to`:
  /// `broadcast` moves values forward, and `reduce` with `Op::replace` moves them back.
  const StarForest& forest() const { return forest_; }

private:
  Partition from_;
  Partition to_;
  StarForest forest_;
};

}  // namespace partita
