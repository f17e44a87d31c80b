#include <partita/partition/redistribution.hpp>

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <numeric>

namespace partita {
namespace {

StarForest forest_between(const Partition& from, const Partition& to) {
  if (from.global_size() != to.global_size() || from.block_size() != to.block_size()) {
    throw Error("cannot redistribute {} in blocks of {} as {} in blocks of {}", from.description(), from.block_size(),
                to.description(), to.block_size());
  }
  const Phase phase("redistribution set-up");
  const std::vector<GlobalId> wanted = to.own_nodes();
  const Buffer<int> owners = from.find_owners(wanted);
  Buffer<Leaf> leaves(wanted.size());
  for (LocalId k = 0; k < std::ssize(leaves); ++k) {
    leaves[k] = {.position = k, .owner = owners[k], .root = wanted[k]};
  }
  return {from.comm(), [ids = from.map(Memory::host)](GlobalId node) { return ids.own_node(node); }, leaves};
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

Partition renumbered(const Partition& partition) {
  const LocalId count = partition.nodes().own_size();
  Buffer<GlobalId> own(count);
  std::ranges::iota(own, exclusive_sum(partition.comm(), GlobalId{count}));
  Buffer<GlobalId> ghosts(partition.ghost_nodes().size());
  partition.forest().broadcast(own, ghosts);
  return Partition::from_count(partition.comm(), count).with_ghosts(ghosts).with_block_size(partition.block_size());
}

Redistribution::Redistribution(Partition from, Partition to)
    : from_(std::move(from)), to_(std::move(to)), forest_(forest_between(from_, to_)) {}

}  // namespace partita
