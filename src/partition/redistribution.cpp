#include <partita/partition/redistribution.hpp>

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <numeric>

namespace partita {
namespace {

StarForest forest_between(const Partition& from, const Partition& to, int width) {
  if (from.global_size() != to.global_size()) {
    throw Error("cannot redistribute {} as {}", from.description(), to.description());
  }
  const Phase phase("redistribution set-up");
  const IdMap wanted = to.map(Memory::host);
  Buffer<Leaf> leaves(to.own_size() / width);
  Buffer<GlobalId> nodes(leaves.size());
  for (LocalId k = 0; k < std::ssize(leaves); ++k) {
    leaves[k] = {.position = k, .owner = 0, .root = wanted.to_global(k * width)};
    nodes[k] = from.block_size() == 1 ? leaves[k].root : leaves[k].root / from.block_size();
  }
  for (auto [leaf, owner] : std::views::zip(leaves, from.find_owners(nodes))) {
    leaf.owner = owner;
  }
  return {from.comm(), [ids = from.map(Memory::host), width](GlobalId id) { return ids.to_local(id) / width; }, leaves};
}

}  // namespace

Partition partition_by_colour(const Partition& partition, std::span<const int> colours) {
  const IdMap ids = partition.map(Memory::host);
  agree(partition.comm(), [&] {
    if (std::ssize(colours) != ids.own_nodes) {
      throw LocalError("{} colours were given for {} own nodes", colours.size(), ids.own_nodes);
    }
  });
  Buffer<GlobalId> own =
      Route(partition.comm(), colours).send([&](Offset node) { return ids.global_node(static_cast<LocalId>(node)); });
  if (!std::ranges::is_sorted(own)) {
    std::ranges::sort(own);
  }
  return Partition::from_ids(partition.comm(), own).with_block_size(partition.block_size());
}

Partition contiguous_like(const Partition& partition) {
  return Partition::from_count(partition.comm(), partition.nodes().own_size()).with_block_size(partition.block_size());
}

Partition renumbered(const Partition& partition) {
  const LocalId count = partition.nodes().own_size();
  Buffer<GlobalId> own(count);
  std::ranges::iota(own, exclusive_sum(partition.comm(), GlobalId{count}));
  Buffer<GlobalId> ghosts(partition.ghost_nodes().size());
  partition.forest().broadcast(own, ghosts);
  return contiguous_like(partition).with_ghosts(ghosts);
}

Redistribution::Redistribution(Partition from, Partition to)
    : from_(std::move(from)), to_(std::move(to)), forest_(forest_between(from_, to_, width())) {}

}  // namespace partita
