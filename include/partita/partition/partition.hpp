#pragma once

#include <partita/partition/id_table.hpp>
#include <partita/partition/star_forest.hpp>

#include <string>

namespace partita {

/// Which rank owns each of the ids `0 .. global_size() - 1`, and which ids this rank ghosts.
/// Local ids number the own ids first, then the ghosts in the order given. A partition is
/// immutable, and copies share it.
///
/// With a block size `B`, node `n` has the ids `n B .. n B + B - 1`, which always stay together.
/// The functions that make partitions, and their lists of ids, are in terms of nodes.
class Partition {
public:
  /// Finds the owners of nodes that are all in range. Collective.
  using OwnerSearch = std::function<Buffer<int>(std::span<const GlobalId>)>;

  /// Consecutive ranges whose sizes differ by at most one. Collective.
  static Partition uniform(const Communicator& comm, GlobalId global_size);
  /// Consecutive ranges of the given sizes, in rank order. Collective.
  static Partition from_count(const Communicator& comm, GlobalId own_count);
  /// Everything on `root`. Collective.
  static Partition on_one_rank(const Communicator& comm, GlobalId global_size, int root = 0);
  /// Any own ids, in any order. Owners are kept in a directory spread over the ranks. An id that is
  /// owned twice, or by nobody, is an `Error`. Collective.
  static Partition from_ids(const Communicator& comm, std::span<const GlobalId> own);
  /// The same for a layout whose owners can be computed. Nothing checks that `own` covers the ids. Collective.
  static Partition from_rule(const Communicator& comm, std::span<const GlobalId> own, OwnerSearch search);

  /// The same own nodes with these ghosts instead. A ghost may repeat, or be an own node, as on a
  /// periodic grid. Given `neighbours` replace discovery, and are verified. Collective.
  Partition with_ghosts(std::span<const GlobalId> ghosts, Neighbours neighbours = {}) const;
  /// The same with those of `nodes` that are not local yet as further ghosts. Collective.
  Partition with_more_ghosts(std::span<const GlobalId> nodes) const;
  Partition without_ghosts() const;
  /// The same nodes with `block_size` ids each. Collective.
  Partition with_block_size(int block_size) const;
  /// The same nodes with one id each.
  Partition nodes() const;
  /// The same ids in the same places, each a node of its own. Collective.
  Partition unblocked() const;
  /// The same ids and ghosts, where own node `k` is this partition's own node `order[k]`. Collective.
  Partition reordered(std::span<const LocalId> order) const;

  const Communicator& comm() const { return ownership().comm; }
  int block_size() const { return block_size_; }
  GlobalId global_size() const { return ownership().global_nodes * block_size_; }
  LocalId own_size() const { return ownership().own_nodes * block_size_; }
  LocalId ghost_size() const { return static_cast<LocalId>(ghost_nodes().size()) * block_size_; }
  LocalId local_size() const { return own_size() + ghost_size(); }
  std::span<const GlobalId> ghost_nodes() const { return ghosting_->nodes.ids(); }
  /// Whether the own ids of all ranks, laid end to end, count up from zero. The same on every rank.
  bool is_contiguous() const { return ownership().is_contiguous; }

  /// The maps below, for loops on the host or in kernels.
  IdMap map(Memory memory = Memory::device) const;
  GlobalId to_global(LocalId local) const { return map(Memory::host).to_global(checked(local)); }
  /// The local id, an own one if possible, or `absent`.
  LocalId to_local(GlobalId global) const { return map(Memory::host).to_local(global); }
  int owner(LocalId local) const { return map(Memory::host).owner(checked(local)); }
  std::vector<GlobalId> own_nodes() const;
  /// The owner of each of any nodes. One that is out of range is an `Error`. Collective.
  Buffer<int> find_owners(std::span<const GlobalId> nodes) const;

  /// Equal on partitions whose ranks own the same ids in the same order, whatever their ghosts.
  std::uint64_t fingerprint() const { return fingerprint_; }
  std::uint64_t node_fingerprint() const { return ownership().fingerprint; }
  /// Whether the two are one partition, ghosts and plan included.
  bool is_copy_of(const Partition& other) const {
    return ghosting_ == other.ghosting_ && block_size_ == other.block_size_;
  }
  /// Whether this rank's local ids stand for the same ids in both, in the same blocks.
  bool has_local_ids_of(const Partition& other) const;

  /// A few words for messages, the same on every rank.
  std::string description() const;

  /// The plan whose roots are the own nodes, and whose leaves are the ghost nodes counted from zero.
  /// Collective the first time, so call it only where all ranks do.
  const StarForest& forest() const;

private:
  struct Ownership {
    Communicator comm;
    GlobalId global_nodes;
    LocalId own_nodes;
    GlobalId first_own_node;
    IdTable listed;  // Empty when this rank's nodes count up from the first.
    bool is_contiguous;
    std::uint64_t fingerprint;
    OwnerSearch search;
  };
  struct Ghosting {
    std::shared_ptr<const Ownership> ownership;
    IdTable nodes{};
    Mirrored<int> owners{};
    mutable std::optional<StarForest> forest{};
  };

  explicit Partition(Ownership ownership);
  const Ownership& ownership() const { return *ghosting_->ownership; }
  LocalId checked(LocalId local) const;
  StarForest build_forest(Neighbours neighbours) const;

  std::shared_ptr<const Ghosting> ghosting_;
  int block_size_ = 1;
  std::uint64_t fingerprint_ = 0;
};

/// Raises an `Error` naming both partitions unless they have the same own ids. Sends nothing.
void require_same_own_ids(const Partition& a, std::string_view a_name, const Partition& b, std::string_view b_name);

}  // namespace partita
