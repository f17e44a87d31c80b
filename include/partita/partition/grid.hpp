#pragma once

#include <partita/partition/partition.hpp>

#include <vector>

namespace partita {

/// Each list has one entry per axis, or is empty for its default.
struct GridOptions {
  /// How many layers of ghosts surround a rank's box, corners included. None by default.
  std::vector<int> ghost_layers{};
  std::vector<bool> periodic{};
  /// Ranks along each axis. By default the boxes are as close to cubes as the rank count allows.
  std::vector<int> ranks{};
  /// The boxes' sizes along each axis, in place of `ranks` and even sizes.
  std::vector<std::vector<GlobalId>> box_sizes{};
};

/// A grid of any dimension, cut into one box per rank. The first axis runs fastest: in global ids,
/// in local ids, in the padded array and among the ranks.
class Grid {
public:
  /// Collective.
  Grid(const Communicator& comm, std::vector<GlobalId> extents, const GridOptions& options = {});

  /// Its ghosts are the points of the padded box that are not own, in the padded array's order.
  const Partition& partition() const { return partition_; }
  const std::vector<GlobalId>& extents() const { return axes_.extents; }
  /// This rank's coordinates along each axis.
  const std::vector<Range>& own_box() const { return own_box_; }
  /// The own box with its ghost layers, which may reach outside the grid. Empty if the own box is.
  const std::vector<Range>& padded_box() const { return padded_box_; }

  /// The local id at each position of the padded array; `absent` past an end that is not periodic.
  Buffer<LocalId> padded_local_ids() const;
  /// The plan that fills the ghost layers of a padded array in place. Collective.
  StarForest halo() const;

private:
  struct Axes {
    Axes(const Communicator& comm, std::vector<GlobalId> sizes, const GridOptions& options);
    std::vector<Range> box_of(int rank) const;
    int owner_of(GlobalId id) const;
    /// The id at the point, wrapped around periodic axes, or `absent`.
    GlobalId id_at(std::span<const GlobalId> point) const;

    std::vector<GlobalId> extents;
    std::vector<bool> periodic;
    std::vector<std::vector<GlobalId>> cuts;
  };

  Partition make_partition(const Communicator& comm) const;

  Axes axes_;
  std::vector<Range> own_box_;
  std::vector<Range> padded_box_;
  Partition partition_;
};

}  // namespace partita
