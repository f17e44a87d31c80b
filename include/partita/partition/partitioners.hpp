#pragma once

#include <partita/partition/partition.hpp>

namespace partita {

/// A colour for each point by recursive coordinate bisection, in parallel. Each point is `dimension`
/// consecutive numbers. There are `parts` colours, one per rank by default, and their counts differ by
/// at most one. Collective.
std::vector<int> bisect_coordinates(const Communicator& comm, std::span<const double> coordinates, int dimension,
                                    std::optional<int> parts = {});

/// A colour for each own node by METIS, which cuts few edges. `edges` lists the global neighbours of
/// each own node; one direction is enough. Serial by nature: rank 0 holds the whole graph. An `Error`
/// unless `has_metis`. Collective.
std::vector<int> partition_graph(const Partition& partition, const Jagged<GlobalId>& edges,
                                 std::optional<int> parts = {});

/// An order of a graph's vertices that keeps neighbours close (reverse Cuthill-McKee), for
/// `Partition::reordered`. Neighbours that are not vertices, such as ghosts, are ignored.
std::vector<LocalId> locality_order(std::span<const Offset> offsets, std::span<const LocalId> neighbours);

}  // namespace partita
