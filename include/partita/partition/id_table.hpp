#pragma once

#include <partita/core/array.hpp>

namespace partita {

/// What a look-up gives for an id that is not there.
inline constexpr LocalId absent = -1;

/// A list of ids with a hash table of their positions, for the host and for kernels.
class IdTable {
public:
  /// The table as kernels capture it.
  struct Finder {
    const GlobalId* ids = nullptr;
    const LocalId* slots = nullptr;
    std::uint64_t mask = 0;

    /// The slot that holds `id`, or the free one where it would go.
    constexpr std::uint64_t probe(GlobalId id) const {
      // Hashing groups of eight keeps neighbouring ids in one cache line.
      std::uint64_t slot = (scramble(static_cast<std::uint64_t>(id) / 8) + static_cast<std::uint64_t>(id)) & mask;
      while (slots[slot] != absent && ids[slots[slot]] != id) {
        slot = (slot + 1) & mask;
      }
      return slot;
    }

    /// The first position of `id` in the list, or `absent`.
    constexpr LocalId find(GlobalId id) const { return slots == nullptr ? absent : slots[probe(id)]; }
  };

  IdTable() = default;
  explicit IdTable(std::span<const GlobalId> ids);

  std::span<const GlobalId> ids() const { return ids_.host.span(); }
  Finder finder(Memory memory = Memory::host) const {
    return {.ids = ids_.in(memory), .slots = slots_.in(memory), .mask = slots_.host.size() - 1};
  }

private:
  Mirrored<GlobalId> ids_;
  Mirrored<LocalId> slots_;
};

/// A partition's maps between local and global ids. Kernels capture it by value. It points into
/// the partition, which must outlive it.
struct IdMap {
  int rank;
  int block_size;
  LocalId own_nodes;
  GlobalId first_own_node;  ///< Used when `own` lists nothing: the own nodes then count up from here.
  IdTable::Finder own;
  IdTable::Finder ghosts;
  const int* ghost_owners;

  constexpr GlobalId to_global(LocalId local) const {
    return block_size == 1 ? global_node(local) : global_node(local / block_size) * block_size + local % block_size;
  }

  /// The local id, an own one if possible, or `absent`.
  constexpr LocalId to_local(GlobalId global) const {
    if (block_size == 1 || global < 0) {
      return local_node(global);
    }
    const LocalId node = local_node(global / block_size);
    return node == absent ? absent : node * block_size + static_cast<LocalId>(global % block_size);
  }

  constexpr int owner(LocalId local) const {
    const LocalId node = local / block_size;
    return node < own_nodes ? rank : ghost_owners[node - own_nodes];
  }

  constexpr GlobalId global_node(LocalId node) const {
    if (node >= own_nodes) {
      return ghosts.ids[node - own_nodes];
    }
    return own.ids == nullptr ? first_own_node + node : own.ids[node];
  }

  /// The local id of a node that this rank owns, or `absent`.
  constexpr LocalId own_node(GlobalId node) const {
    if (own.ids != nullptr) {
      return own.find(node);
    }
    const std::uint64_t offset = static_cast<std::uint64_t>(node) - static_cast<std::uint64_t>(first_own_node);
    // NOLINTNEXTLINE(modernize-use-integer-sign-comparison): one comparison tests both ends.
    return offset < static_cast<std::uint64_t>(own_nodes) ? static_cast<LocalId>(offset) : absent;
  }

  constexpr LocalId local_node(GlobalId node) const {
    if (const LocalId mine = own_node(node); mine != absent) {
      return mine;
    }
    const LocalId ghost = ghosts.find(node);
    return ghost == absent ? absent : own_nodes + ghost;
  }
};

}  // namespace partita
