#include <partita/partition/partition.hpp>

#include "directory.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <algorithm>
#include <numeric>

namespace partita {
namespace {

/// Hashes each run of consecutive ids, so a list and a range of the same ids agree.
std::uint64_t fingerprint_of(const Communicator& comm, std::span<const GlobalId> listed, Range range, int block_size) {
  std::uint64_t hash = hash_of(comm.rank());
  const auto add_run = [&](GlobalId first, Offset length) {
    hash = hash_of(hash, first * block_size, length * block_size);
  };
  for (const auto run : listed | std::views::chunk_by([](GlobalId a, GlobalId b) { return a + 1 == b; })) {
    add_run(run.front(), std::ssize(run));
  }
  if (listed.empty() && range.size() > 0) {
    add_run(range.begin, range.size());
  }
  return all_reduce(comm, hash, Op::sum);
}

LocalId own_count_of(const Communicator& comm, GlobalId count) {
  return agree(comm, [&] {
    if (count < 0) {
      throw LocalError("the number of own ids, {}, is negative", count);
    }
    if (!std::in_range<LocalId>(count)) {
      throw LocalError("{} own ids are more than the {} that one rank can hold; use more ranks", count,
                       std::numeric_limits<LocalId>::max());
    }
    return static_cast<LocalId>(count);
  });
}

void require_size(const Communicator& comm, GlobalId global_size) {
  require_same(comm, global_size, "the global size");
  if (global_size < 0) {
    throw Error("the global size, {}, is negative", global_size);
  }
}

}  // namespace

Partition::Partition(Ownership ownership)
    : ghosting_(std::make_shared<Ghosting>(std::make_shared<Ownership>(std::move(ownership)))),
      fingerprint_(node_fingerprint()) {}

Partition Partition::uniform(const Communicator& comm, GlobalId global_size) {
  require_size(comm, global_size);
  return from_count(comm, even_share(global_size, comm.size(), comm.rank()).size());
}

Partition Partition::on_one_rank(const Communicator& comm, GlobalId global_size, int root) {
  require_size(comm, global_size);
  require_root(comm, root);
  return from_count(comm, comm.rank() == root ? global_size : 0);
}

Partition Partition::from_count(const Communicator& comm, GlobalId own_count) {
  const Phase phase("partition set-up");
  const LocalId count = own_count_of(comm, own_count);
  std::vector<GlobalId> ends = all_gather(comm, own_count);
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin());
  const Range own{.begin = ends[comm.rank()] - count, .end = ends[comm.rank()]};
  const GlobalId size = ends.back();
  auto search = [ends = std::move(ends)](std::span<const GlobalId> nodes) {
    const auto owner = [&](GlobalId node) {
      return static_cast<int>(std::ranges::upper_bound(ends, node) - ends.begin());
    };
    return Buffer<int>(std::from_range, nodes | std::views::transform(owner));
  };
  return Partition({.comm = comm,
                    .global_nodes = size,
                    .own_nodes = count,
                    .first_own_node = own.begin,
                    .listed = {},
                    .is_contiguous = true,
                    .fingerprint = fingerprint_of(comm, {}, own, 1),
                    .search = std::move(search)});
}

Partition Partition::from_ids(const Communicator& comm, std::span<const GlobalId> own) {
  return from_rule(comm, own, nullptr);
}

Partition Partition::from_rule(const Communicator& comm, std::span<const GlobalId> own, OwnerSearch search) {
  const LocalId count = own_count_of(comm, std::ssize(own));
  const GlobalId before = exclusive_sum(comm, GlobalId{count});
  if (all_reduce(comm, std::ranges::equal(own, std::views::iota(before, before + count)), Op::min)) {
    return from_count(comm, count);
  }
  const Phase phase("partition set-up");
  if (!search) {
    search = detail::make_directory(comm, own);
  }
  return Partition({.comm = comm,
                    .global_nodes = all_reduce(comm, GlobalId{count}, Op::sum),
                    .own_nodes = count,
                    .first_own_node = 0,
                    .listed = agree(comm, [&] { return IdTable(own); }),
                    .is_contiguous = false,
                    .fingerprint = fingerprint_of(comm, own, {}, 1),
                    .search = std::move(search)});
}

Buffer<int> Partition::find_owners(std::span<const GlobalId> nodes) const {
  agree(comm(), [&] {
    for (const GlobalId node : nodes) {
      if (node < 0 || node >= ownership().global_nodes) {
        throw LocalError("id {} is owned by nobody; the ids run from 0 to {}", node, ownership().global_nodes - 1);
      }
    }
  });
  return ownership().search(nodes);
}

Partition Partition::with_ghosts(std::span<const GlobalId> ghosts, Neighbours neighbours) const {
  const Phase phase("ghost set-up");
  require_same(comm(), neighbours ? 1 : 0, "whether neighbours are given");
  const Buffer<int> owners = find_owners(ghosts);
  Partition result = *this;
  result.ghosting_ = agree(comm(), [&] {
    narrow<LocalId>((ownership().own_nodes + std::ssize(ghosts)) * block_size_, "the number of own and ghost ids");
    return std::make_shared<Ghosting>(ghosting_->ownership, IdTable(ghosts),
                                      Mirrored(HostArray<int>("ghost owners", owners)));
  });
  if (neighbours) {
    result.ghosting_->forest = result.build_forest(neighbours);
  }
  return result;
}

Partition Partition::with_more_ghosts(std::span<const GlobalId> nodes) const {
  const IdMap ids = map(Memory::host);
  const Buffer<GlobalId> unknown(
      std::from_range, nodes | std::views::filter([&](GlobalId node) { return ids.local_node(node) == absent; }));
  const IdTable offered(unknown);
  Buffer<GlobalId> ghosts(std::from_range, ghost_nodes());
  for (const auto [position, node] : std::views::enumerate(unknown)) {
    if (offered.finder().find(node) == position) {
      ghosts.push_back(node);
    }
  }
  return with_ghosts(ghosts);
}

Partition Partition::without_ghosts() const {
  Partition result = *this;
  result.ghosting_ = std::make_shared<Ghosting>(ghosting_->ownership);
  return result;
}

Partition Partition::with_block_size(int block_size) const {
  require_same(comm(), block_size, "the block size");
  if (block_size < 1) {
    throw Error("the block size is {}; it must be at least 1", block_size);
  }
  agree(comm(), [&] { narrow<LocalId>(Offset{nodes().local_size()} * block_size, "the number of own and ghost ids"); });
  const Ownership& own = ownership();
  Partition result = *this;
  result.block_size_ = block_size;
  result.fingerprint_ = fingerprint_of(
      comm(), own.listed.ids(), {.begin = own.first_own_node, .end = own.first_own_node + own.own_nodes}, block_size);
  return result;
}

Partition Partition::nodes() const {
  Partition result = *this;
  result.block_size_ = 1;
  result.fingerprint_ = node_fingerprint();
  return result;
}

Partition Partition::unblocked() const {
  if (block_size_ == 1) {
    return *this;
  }
  const auto global = [ids = map(Memory::host)](LocalId local) { return ids.to_global(local); };
  const Buffer<GlobalId> all(std::from_range, std::views::iota(0, local_size()) | std::views::transform(global));
  auto search = [search = ownership().search, size = block_size_](std::span<const GlobalId> ids) {
    return search(
        Buffer<GlobalId>(std::from_range, ids | std::views::transform([=](GlobalId id) { return id / size; })));
  };
  return from_rule(comm(), std::span(all).first(own_size()), search).with_ghosts(std::span(all).subspan(own_size()));
}

Partition Partition::reordered(std::span<const LocalId> order) const {
  const IdMap ids = map(Memory::host);
  const Buffer<GlobalId> own = agree(comm(), [&] {
    std::vector<bool> seen(ids.own_nodes);
    if (order.size() != seen.size()) {
      throw LocalError("the order lists {} of the {} own nodes", order.size(), seen.size());
    }
    Buffer<GlobalId> nodes;
    for (const LocalId node : order) {
      if (node < 0 || node >= ids.own_nodes || seen[node]) {
        throw LocalError("the order lists {} twice or out of range", node);
      }
      seen[node] = true;
      nodes.push_back(ids.global_node(node));
    }
    return nodes;
  });
  return from_rule(comm(), own, ownership().search).with_ghosts(ghost_nodes()).with_block_size(block_size_);
}

IdMap Partition::map(Memory memory) const {
  const Ownership& own = ownership();
  return {.rank = comm().rank(),
          .block_size = block_size_,
          .own_nodes = own.own_nodes,
          .first_own_node = own.first_own_node,
          .own = own.listed.finder(memory),
          .ghosts = ghosting_->nodes.finder(memory),
          .ghost_owners = ghosting_->owners.in(memory)};
}

LocalId Partition::checked(LocalId local) const {
  if (local < 0 || local >= local_size()) {
    throw LocalError("local id {} is out of range; this rank has {}", local, local_size());
  }
  return local;
}

std::vector<GlobalId> Partition::own_nodes() const {
  const IdMap ids = map(Memory::host);
  return {std::from_range, std::views::iota(0, ids.own_nodes) |
                               std::views::transform([&](LocalId node) { return ids.global_node(node); })};
}

bool Partition::has_local_ids_of(const Partition& other) const {
  return is_copy_of(other) || (fingerprint_ == other.fingerprint_ && block_size_ == other.block_size_ &&
                               std::ranges::equal(ghost_nodes(), other.ghost_nodes()));
}

std::string Partition::description() const {
  return compose("{} ids on {} rank{} (layout {:04x})", global_size(), comm().size(), comm().size() == 1 ? "" : "s",
                 fingerprint_ >> 48U);
}

StarForest Partition::build_forest(Neighbours neighbours) const {
  Buffer<Leaf> leaves;
  for (const auto [ghost, node] : std::views::enumerate(ghost_nodes())) {
    leaves.push_back({.position = static_cast<LocalId>(ghost), .owner = ghosting_->owners.host[ghost], .root = node});
  }
  const auto position_of = [ids = map(Memory::host)](GlobalId node) {
    const LocalId position = ids.own_node(node);
    if (position == absent) {
      throw LocalError("the owner search names this rank for id {}, which it does not own", node);
    }
    return position;
  };
  return {comm(), position_of, leaves, neighbours};
}

const StarForest& Partition::forest() const {
  std::optional<StarForest>& plan = ghosting_->forest;
  return plan ? *plan : plan.emplace(build_forest({}));
}

void require_same_own_ids(const Partition& a, std::string_view a_name, const Partition& b, std::string_view b_name) {
  if (a.fingerprint() != b.fingerprint()) {
    throw Error("own ids differ between {}, with {}, and {}, with {}", a_name, a.description(), b_name,
                b.description());
  }
}

}  // namespace partita
