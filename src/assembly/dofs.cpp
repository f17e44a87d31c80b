#include <partita/assembly/dofs.hpp>

#include "key_directory.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>
#include <partita/partition/partitioners.hpp>
#include <partita/vector/transfers.hpp>

namespace partita {
namespace {

std::uint64_t hash_key(std::int64_t key) { return scramble(static_cast<std::uint64_t>(key)); }
std::uint64_t hash_key(const Key& key) { return key.hash(); }

/// Returns the distinct keys in ascending order, and writes each given key's place among them.
template <class K> Buffer<K> distinct_by_hashing(std::span<const K> keys, std::span<LocalId> places) {
  Buffer<std::pair<K, LocalId>> found;
  Buffer<LocalId> table(1024, absent);
  const auto slot_of = [&](const K& key) -> LocalId& {
    std::uint64_t slot = hash_key(key) & (table.size() - 1);
    while (table[slot] != absent && found[table[slot]].first != key) {
      slot = (slot + 1) & (table.size() - 1);
    }
    return table[slot];
  };
  for (const auto [key, place] : std::views::zip(keys, places)) {
    LocalId& slot = slot_of(key);
    if (slot == absent) {
      slot = narrow<LocalId>(found.size(), "the number of one rank's nodes");
      found.emplace_back(key, slot);
    }
    place = slot;
    if (2 * found.size() > table.size()) {
      table.assign(4 * table.size(), absent);
      for (const auto& [known, id] : found) {
        slot_of(known) = id;
      }
    }
  }
  std::ranges::sort(found);
  for (LocalId place = 0; const LocalId id : found | std::views::values) {
    table[id] = place++;
  }
  std::ranges::transform(places, places.begin(), [&](LocalId id) { return table[id]; });
  return {std::from_range, found | std::views::keys};
}

/// The same, without hashing or sorting where numbers have few gaps.
template <class K> Buffer<K> distinct(std::span<const K> keys, std::span<LocalId> places) {
  if constexpr (std::integral<K>) {
    const auto [low, high] = keys.empty() ? std::ranges::min_max_result<K>{} : std::ranges::minmax(keys);
    if (static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) < 2 * keys.size()) {
      Buffer<LocalId> table(high - low + 1, absent);
      for (const K key : keys) {
        table[key - low] = 0;
      }
      Buffer<K> found;
      for (Offset k = 0; k < std::ssize(table); ++k) {
        if (table[k] != absent) {
          table[k] = narrow<LocalId>(found.size(), "the number of one rank's nodes");
          found.push_back(low + k);
        }
      }
      std::ranges::transform(keys, places.begin(), [&](K key) { return table[key - low]; });
      return found;
    }
  }
  return distinct_by_hashing(keys, places);
}

/// An order of the nodes that keeps those of a cell close in memory: their own if it does, that in which the cells
/// reach them if cells mostly follow their neighbours, and otherwise breadth first.
Buffer<LocalId> order_of_nodes(LocalId count, std::span<const Offset> offsets, std::span<const LocalId> nodes) {
  const Offset cells = std::ssize(offsets) - 1;
  const auto nodes_from = [&](Offset first, Offset last) {
    return nodes.subspan(offsets[first], offsets[last] - offsets[first]);
  };
  const auto nodes_of = [&](Offset cell) { return nodes_from(cell, cell + 1); };
  constexpr int samples = 1000;
  double spread = 0;
  int followers = 0;
  for (int k = 0; k < samples && count > 4096; ++k) {
    const auto cell = static_cast<Offset>(noise_of(k) * static_cast<double>(cells));
    if (const auto own = nodes_of(cell); !own.empty()) {
      spread += std::ranges::max(own) - std::ranges::min(own);
      followers +=
          std::ranges::find_first_of(own, nodes_from(std::max<Offset>(cell - 16, 0), cell)) != own.end() ? 1 : 0;
    }
  }
  if (spread / samples <= 4096 + 4 * std::pow(count, 2.0 / 3)) {
    return {std::from_range, std::views::iota(0, count)};
  }
  if (followers > samples * 9 / 10 || !std::in_range<LocalId>(count + cells)) {
    Buffer<LocalId> order;
    std::vector<bool> is_reached(count);
    for (const LocalId node : nodes) {
      if (!is_reached[node]) {
        is_reached[node] = true;
        order.push_back(node);
      }
    }
    return order;
  }
  const auto graph = group<LocalId>(count + cells, [&](const auto& link) {
    for (LocalId cell = 0; cell < cells; ++cell) {
      for (const LocalId node : nodes_of(cell)) {
        link(node, count + cell);
        link(count + cell, node);
      }
    }
  });
  return {std::from_range, locality_order(graph.offsets, graph.values) |
                               std::views::filter([&](LocalId vertex) { return vertex < count; })};
}

}  // namespace

struct Dofs::Numbering {
  template <class K> static Numbering of(const Communicator& comm, const Jagged<K>& cells, const DofOptions& options) {
    const Phase phase("dof numbering");
    auto index = std::make_shared<detail::KeyIndex>();
    HostArray<LocalId> nodes;
    Buffer<char> is_weak;
    Buffer<K> keys = agree(comm, [&] {
      detail::require_valid_cells(cells.offsets, std::ssize(cells.values), options.ghost_cells);
      nodes = {"cell nodes", cells.values.size()};
      Buffer<K> sorted = distinct<K>(cells.values, nodes);
      is_weak.assign(sorted.size(), options.ghost_cells > 0 ? 1 : 0);
      for (const LocalId place :
           nodes.span().first(options.ghost_cells > 0 ? cells.offsets[cells.size() - options.ghost_cells] : 0)) {
        is_weak[place] = 0;
      }
      return sorted;
    });
    const Buffer<detail::KeyVerdict> verdicts = detail::settle_keys<K>(comm, keys, is_weak);
    index->ordinals.assign_range(verdicts | std::views::transform(&detail::KeyVerdict::ordinal));

    // Own nodes come first. Ghosts follow by owner, so that each message arrives in one piece.
    const auto count = static_cast<LocalId>(keys.size());
    const auto owner_of = [&](LocalId place) { return verdicts[place].owner; };
    index->places = order_of_nodes(count, cells.offsets, nodes);
    const std::span<LocalId> ghosts =
        std::ranges::stable_partition(index->places, [&](LocalId place) { return owner_of(place) == comm.rank(); });
    std::ranges::stable_sort(ghosts, {}, owner_of);
    index->nodes.resize(count);
    for (LocalId node = 0; node < count; ++node) {
      index->nodes[index->places[node]] = node;
    }
    std::ranges::transform(nodes, nodes.begin(), [&](LocalId place) { return index->nodes[place]; });

    const GlobalId own_count = count - std::ssize(ghosts);
    const GlobalId first = exclusive_sum(comm, own_count);
    const Route route(comm, Buffer<int>(std::from_range, ghosts | std::views::transform(owner_of)));
    Buffer<GlobalId> asked = route.send([&](Offset k) { return index->ordinals[ghosts[k]]; });
    for (GlobalId& id : asked) {
      id = first + index->nodes[std::ranges::lower_bound(index->ordinals, id) - index->ordinals.begin()];
    }
    index->keys = std::move(keys);
    return {
        .partition =
            Partition::from_count(comm, own_count).with_ghosts(route.reply(asked)).with_block_size(options.components),
        .offsets = {"cell offsets", cells.offsets},
        .nodes = nodes,
        .index = std::move(index)};
  }

  Partition partition;
  HostArray<Offset> offsets;
  HostArray<LocalId> nodes;
  std::shared_ptr<const detail::KeyIndex> index;
};

template <StoredKey K>
Dofs::Dofs(const Communicator& comm, const Jagged<K>& cells, const DofOptions& options)
    : Dofs(Numbering::of(comm, cells, options), options) {}

template Dofs::Dofs(const Communicator&, const Jagged<std::int64_t>&, const DofOptions&);
template Dofs::Dofs(const Communicator&, const Jagged<Key>&, const DofOptions&);

Dofs::Dofs(Numbering numbering, const DofOptions& options)
    : CellDofs(std::move(numbering.partition), numbering.offsets, numbering.nodes, options.ghost_cells),
      index_(std::move(numbering.index)) {}

LocalId Dofs::find(const Key& key) const {
  const auto search = [&](const auto& keys) {
    const auto found = std::ranges::lower_bound(keys, key, {}, [](const auto& known) { return Key(known); });
    return found != keys.end() && Key(*found) == key ? index_->nodes[found - keys.begin()] : absent;
  };
  return std::visit(search, index_->keys);
}

LocalId Dofs::dof(const Key& key, int component) const {
  const LocalId node = find(key);
  if (node == absent) {
    throw LocalError("no cell of this rank has the key {}", key.numbers());
  }
  if (component < 0 || component >= partition().block_size()) {
    throw LocalError("there is no component {} among {}", component, partition().block_size());
  }
  return node * partition().block_size() + component;
}

Key Dofs::key(LocalId node) const {
  return std::visit([&](const auto& keys) { return Key(keys[index_->places.at(node)]); }, index_->keys);
}

Partition Dofs::key_order() const {
  const auto own = index_->places | std::views::take(partition().nodes().own_size()) |
                   std::views::transform([&](LocalId place) { return index_->ordinals[place]; });
  return Partition::from_ids(partition().comm(), Buffer<GlobalId>(std::from_range, own))
      .with_block_size(partition().block_size());
}

template <Scalar T> PartitionedVector<T> in_key_order(const Dofs& dofs, const PartitionedVector<T>& x) {
  require_same_own_ids(dofs.partition(), "the dofs", x.partition(), "the vector");
  return {dofs.key_order(), x.own_values()};
}

template <Scalar T> PartitionedVector<T> from_key_order(const Dofs& dofs, const PartitionedVector<T>& stored) {
  return {dofs.partition(), redistributed(stored, dofs.key_order()).own_values()};
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedVector<T> in_key_order(const Dofs&, const PartitionedVector<T>&);                                \
  template PartitionedVector<T> from_key_order(const Dofs&, const PartitionedVector<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
