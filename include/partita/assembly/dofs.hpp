#pragma once

#include <partita/assembly/cell_dofs.hpp>
#include <partita/assembly/key.hpp>
#include <partita/vector/partitioned_vector.hpp>

#include <variant>

namespace partita {

struct DofOptions {
  /// Dofs per node.
  int components = 1;
  /// The last this many cells are copies of other ranks' cells. They are numbered, but not assembled.
  LocalId ghost_cells = 0;
};

/// A range of cells, each a range of integers or of `Key`s.
template <class Cells>
concept CellKeys = std::ranges::input_range<Cells> &&
                   std::convertible_to<std::ranges::range_value_t<std::ranges::range_value_t<Cells>>, Key>;

/// The two forms in which keys are kept.
template <class K>
concept StoredKey = std::same_as<K, std::int64_t> || std::same_as<K, Key>;

namespace detail {

template <CellKeys Cells> auto as_jagged(const Cells& cells) {
  using Given = std::ranges::range_value_t<std::ranges::range_value_t<Cells>>;
  Jagged<std::conditional_t<std::integral<Given>, std::int64_t, Key>> lists;
  for (auto&& cell : cells) {
    lists.push_back(cell);
  }
  return lists;
}

/// A rank's keys in ascending order, and what each stands for.
struct KeyIndex {
  std::variant<Buffer<std::int64_t>, Buffer<Key>> keys;
  Buffer<LocalId> nodes;
  /// Each key's place among those of all ranks.
  Buffer<GlobalId> ordinals;
  /// For each local node, where its key is.
  Buffer<LocalId> places;
};

}  // namespace detail

/// Cells whose nodes were numbered from keys, and can be looked up by them.
class Dofs : public CellDofs {
public:
  /// See `number_dofs`.
  template <StoredKey K> Dofs(const Communicator& comm, const Jagged<K>& cells, const DofOptions& options);

  /// The local node with this key, or `absent`.
  LocalId find(const Key& key) const;
  /// The local id of one dof. A key that is not local is a `LocalError`.
  LocalId dof(const Key& key, int component = 0) const;
  Key key(LocalId node) const;

  /// Other cells over the same nodes, such as boundary facets. Their keys must be local. Collective.
  template <CellKeys Cells> CellDofs cells_of(const Cells& cells) const {
    Jagged<LocalId> lists;
    agree(partition().comm(), [&] {
      for (auto&& cell : cells) {
        lists.push_back(cell |
                        std::views::transform([&](const Key& key) { return dof(key) / partition().block_size(); }));
      }
    });
    return {partition(), lists};
  }

  /// The same local dofs under global ids that follow the order of the keys, and so do not depend on
  /// the partition. Collective.
  Partition key_order() const;

private:
  struct Numbering;
  Dofs(Numbering numbering, const DofOptions& options);

  std::shared_ptr<const detail::KeyIndex> index_;
};

/// Gives each node of the cells an owner among the ranks that have it, and a contiguous global id.
/// Ranks that share nodes own equal shares of them. A rank's nodes follow the order of their keys,
/// unless that scatters the cells' nodes over memory. Collective.
template <StoredKey K>
Dofs number_dofs(const Communicator& comm, const Jagged<K>& cells, const DofOptions& options = {}) {
  return {comm, cells, options};
}
Dofs number_dofs(const Communicator& comm, const CellKeys auto& cells, const DofOptions& options = {}) {
  return {comm, detail::as_jagged(cells), options};
}

/// The values of `x`, a vector on `dofs`, numbered in key order: what to write for a restart. Collective.
template <Scalar T> PartitionedVector<T> in_key_order(const Dofs& dofs, const PartitionedVector<T>& x);
/// The reverse, from a vector on any partition. Collective.
template <Scalar T> PartitionedVector<T> from_key_order(const Dofs& dofs, const PartitionedVector<T>& stored);

}  // namespace partita
