#include <partita/partition/sub_partition.hpp>

#include <partita/comm/collectives.hpp>

namespace partita {

SubPartition::SubPartition(Partition parent, std::span<const LocalId> chosen)
    : parent_(std::move(parent)), partition_(choose(chosen)) {}

Partition SubPartition::choose(std::span<const LocalId> chosen) {
  const Communicator& comm = parent_.comm();
  // Zero marks an id as chosen, until it gets its new number.
  Buffer<GlobalId> new_ids(parent_.local_size(), absent);
  agree(comm, [&] {
    for (const LocalId local : chosen) {
      if (local < 0 || local >= parent_.local_size()) {
        throw LocalError("local id {} is out of range; this rank has {}", local, parent_.local_size());
      }
      new_ids[local] = 0;
    }
  });
  const std::span own = std::span(new_ids).first(parent_.own_size());
  const std::span ghosts = std::span(new_ids).subspan(parent_.own_size());
  const int width = parent_.block_size();
  parent_.forest().reduce({ghosts, width}, {own, width}, Op::max);

  const GlobalId count = std::ranges::count(own, 0);
  GlobalId next = exclusive_sum(comm, count);
  for (GlobalId& id : own) {
    id = id == absent ? absent : next++;
  }
  parent_.forest().broadcast({own, width}, {ghosts, width});

  const auto is_in = [&](LocalId local) { return new_ids[local] != absent; };
  const Buffer<LocalId> kept(std::from_range, std::views::iota(0, parent_.local_size()) | std::views::filter(is_in));
  parent_ids_ = Mirrored(HostArray<LocalId>("sub-partition", kept));
  std::erase(new_ids, absent);
  return Partition::from_count(comm, count).with_ghosts(std::span(new_ids).subspan(count));
}

}  // namespace partita
