#pragma once

#include <partita/partition/redistribution.hpp>
#include <partita/partition/sub_partition.hpp>
#include <partita/vector/partitioned_vector.hpp>

// Moving vectors between partitions.

namespace partita {

/// Moves own values from `x`, on the plan's `from`, to `y`, on its `to`. Collective.
template <Scalar T>
void redistribute(const Redistribution& plan, const PartitionedVector<T>& x, PartitionedVector<T>& y);
/// Moves them the other way. Collective.
template <Scalar T>
void redistribute_back(const Redistribution& plan, const PartitionedVector<T>& y, PartitionedVector<T>& x);
/// The same values on another partition of the same ids, by a plan used once. Collective.
template <Scalar T> PartitionedVector<T> redistributed(const PartitionedVector<T>& x, const Partition& to);

/// A consistent copy of `x` on a partition with the same own ids and any ghosts. Collective.
template <Scalar T> PartitionedVector<T> with_ghosts_of(const Partition& partition, const PartitionedVector<T>& x);

/// The same own values in the same places, on `renumbered(x.partition())`. Collective.
template <Scalar T> PartitionedVector<T> renumbered(const PartitionedVector<T>& x);

/// All values in global order on `root`, and none on the other ranks. Serial by nature. Collective.
template <Scalar T> std::vector<T> gather(const PartitionedVector<T>& x, int root = 0);
/// The reverse of `gather`: only `root`'s values are read. Collective.
template <Scalar T> PartitionedVector<T> scatter(const std::vector<T>& values, const Partition& to, int root = 0);

/// `part` takes the own values of `whole` at the ids of `sub`. Sends nothing.
template <Scalar T>
void restrict_to(const SubPartition& sub, const PartitionedVector<T>& whole, PartitionedVector<T>& part);
/// `whole` takes the own values of `part` at the ids of `sub`, and keeps its others. Sends nothing.
template <Scalar T>
void extend_from(const SubPartition& sub, const PartitionedVector<T>& part, PartitionedVector<T>& whole);

}  // namespace partita
