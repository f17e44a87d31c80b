#include <partita/partition/star_forest.hpp>

#include "forest_channel.hpp"

#include <partita/core/profile.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace partita {

using detail::ForestChannel;
using detail::ForestSide;

namespace {

/// Persistent requests need the plan's own buffers. Past this size, copying to those costs more than it saves.
constexpr Offset max_persistent_bytes = 8192;

using SidePointer = std::shared_ptr<const ForestSide>;

std::vector<int> ranks_of(const ForestSide& side) {
  return {std::from_range, side.segments | std::views::transform(&Segment::rank)};
}

void require_fit(const auto& field, const ForestSide& side) {
  if (field.bytes < side.extent * field.entry_bytes) {
    throw LocalError("an exchange reaches position {}, but was given an array of {}", side.extent - 1,
                     field.bytes / field.entry_bytes);
  }
}

void require_valid(std::span<const Flow> flows, const ForestSide& from, const ForestSide& to, Op op) {
  for (const Flow& flow : flows) {
    if (flow.from.entry_bytes != flow.to.entry_bytes || flow.from.alignment != flow.to.alignment ||
        flow.from.is_integer != flow.to.is_integer) {
      throw Error("an exchange cannot deliver entries of {} bytes to entries of {} bytes or of another type",
                  flow.from.entry_bytes, flow.to.entry_bytes);
    }
    if (flow.from.memory != flows.front().from.memory || flow.to.memory != flow.from.memory) {
      throw Error("the arrays of an exchange must all be on the host or all on the device");
    }
    if (!flow.to.merge(nullptr, nullptr, 0, op)) {
      throw Error("the exchanged type has no operator for this reduction");
    }
    require_fit(flow.from, from);
    require_fit(flow.to, to);
  }
}

SidePointer leaf_side(const Segments& segments, std::span<const LocalId> positions) {
  auto side = std::make_shared<ForestSide>(segments, positions);
  if (const auto repeated = side->repeated_position()) {
    throw LocalError("two leaves have position {}", *repeated);
  }
  return side;
}

/// The side in which each slot of `side` is replaced by the positions in `expand(slot)`.
SidePointer rewritten(const ForestSide& side, const auto& expand) {
  Segments segments;
  Buffer<LocalId> positions;
  for (const Segment& segment : side.segments) {
    const Offset first = std::ssize(positions);
    for (Offset slot = segment.offset; slot < segment.offset + segment.count; ++slot) {
      const Range range = expand(slot);
      positions.append_range(
          std::views::iota(narrow<LocalId>(range.begin, "a position"), narrow<LocalId>(range.end, "a position")));
    }
    if (std::ssize(positions) > first) {
      segments.push_back({.rank = segment.rank, .offset = first, .count = std::ssize(positions) - first});
    }
  }
  return std::make_shared<ForestSide>(std::move(segments), positions);
}

Range position_range(const ForestSide& side, Offset slot, Offset length) {
  return {.begin = side.positions.host[slot], .end = side.positions.host[slot] + length};
}

}  // namespace

struct StarForest::State {
  /// One direction, built inside the first exchange that uses it.
  struct Way {
    std::shared_ptr<const NeighbourGraph> graph;
    std::vector<std::shared_ptr<ForestChannel>> channels;
  };

  const SidePointer& from(Direction direction) const { return direction == Direction::to_leaves ? roots : leaves; }
  const SidePointer& to(Direction direction) const { return direction == Direction::to_leaves ? leaves : roots; }

  Way& way(Direction direction) {
    Way& chosen = ways.at(std::to_underlying(direction));
    if (!chosen.graph) {
      chosen.graph = std::make_shared<NeighbourGraph>(comm, from(direction)->segments, to(direction)->segments,
                                                      std::max(roots->extent, leaves->extent));
    }
    return chosen;
  }

  /// A channel that persists does so at the same start on all ranks. That holds because each such channel is busy for
  /// the length of one call, even one that an exception ended, and so is chosen on all ranks alike.
  std::shared_ptr<ForestChannel> free_channel(Direction direction, const ForestChannel::Shape& shape) {
    Way& chosen = way(direction);
    for (const auto& channel : chosen.channels) {
      if (channel->shape() == shape && (channel.use_count() == 1 || (shape.persistent && channel->reclaim()))) {
        return channel;
      }
    }
    return chosen.channels.emplace_back(
        std::make_shared<ForestChannel>(chosen.graph, from(direction), to(direction), shape));
  }

  Communicator comm;
  SidePointer roots;
  SidePointer leaves;
  std::array<Way, 2> ways{};

  // For fetch-and-add.
  std::unique_ptr<StarForest> slot_forest{};
  std::shared_ptr<std::byte> slot_values{};
  std::pair<std::size_t, Memory> slot_type{};
};

StarForest::StarForest(const Communicator& comm, SidePointer roots, SidePointer leaves)
    : state_(std::make_shared<State>(comm, std::move(roots), std::move(leaves))) {}

StarForest::StarForest(const Communicator& comm, LocalId root_extent, std::span<const Leaf> leaves,
                       Neighbours neighbours)
    : StarForest(
          comm,
          [root_extent](GlobalId root) {
            if (root < 0 || root >= root_extent) {
              throw LocalError("a leaf asks for root {}, but the roots here end at {}", root, root_extent);
            }
            return static_cast<LocalId>(root);
          },
          leaves, neighbours) {}

StarForest::StarForest(const Communicator& comm, const std::function<LocalId(GlobalId)>& position_of,
                       std::span<const Leaf> leaves, Neighbours neighbours) {
  const Phase phase("exchange set-up");
  const Route route(comm, Buffer<int>(std::from_range, leaves | std::views::transform(&Leaf::owner)), neighbours);
  const Buffer<GlobalId> keys = route.send([&](Offset k) { return leaves[k].root; });
  const auto roots = agree(
      comm, [&] { return Buffer<LocalId>(std::from_range, keys | std::views::transform(std::cref(position_of))); });
  *this = {route, roots, Buffer<LocalId>(std::from_range, leaves | std::views::transform(&Leaf::position))};
}

StarForest::StarForest(const Route& route, std::span<const LocalId> roots, std::span<const LocalId> leaves) {
  state_ = agree(route.comm(), [&] {
    if (std::ssize(roots) != total_count(route.incoming()) || leaves.size() != route.order().size()) {
      throw LocalError("{} roots and {} leaves do not match the items of the route", roots.size(), leaves.size());
    }
    const Buffer<LocalId> sorted(std::from_range,
                                 route.order() | std::views::transform([&](Offset k) { return leaves[k]; }));
    return std::make_shared<State>(route.comm(), std::make_shared<ForestSide>(route.incoming(), roots),
                                   leaf_side(route.outgoing(), sorted));
  });
}

const Communicator& StarForest::comm() const { return state_->comm; }
std::vector<int> StarForest::leaf_ranks() const { return ranks_of(*state_->roots); }
std::vector<int> StarForest::root_ranks() const { return ranks_of(*state_->leaves); }
std::span<const LocalId> StarForest::root_positions() const { return state_->roots->positions.host; }
Transport StarForest::transport() const { return state_->way(Direction::to_leaves).graph->transport(); }

Pending StarForest::begin(Direction direction, std::span<const Flow> flows, Op op, Completion completion) const {
  if (flows.empty()) {
    return {};
  }
  const bool reduces = direction == Direction::to_roots;
  const std::size_t slot_bytes = ForestChannel::slot_bytes_of(flows);
  comm().enter(reduces ? "an exchange to owners" : "an exchange to ghosts",
               hash_of(slot_bytes, std::to_underlying(op), completion == Completion::by_handle));
  require_valid(flows, *state_->from(direction), *state_->to(direction), op);
  const NeighbourGraph& graph = *state_->way(direction).graph;
  const Phase phase("exchange start");
  const bool persistent = completion != Completion::by_handle && graph.transport() == Transport::neighbour &&
                          graph.largest_volume() * static_cast<Offset>(slot_bytes) <= max_persistent_bytes;
  auto channel = state_->free_channel(
      direction, {.slot_bytes = slot_bytes, .memory = flows.front().from.memory, .persistent = persistent});
  channel->begin(flows, reduces ? std::optional(op) : std::nullopt, completion == Completion::at_once);
  return Pending(std::move(channel));
}

void StarForest::broadcast(std::span<const Flow> flows) const {
  begin(Direction::to_leaves, flows, Op::replace, Completion::at_once).wait();
}
void StarForest::reduce(std::span<const Flow> flows, Op op) const {
  begin(Direction::to_roots, flows, op, Completion::at_once).wait();
}
Pending StarForest::begin_broadcast(std::span<const Flow> flows) const {
  return begin(Direction::to_leaves, flows, Op::replace, Completion::by_handle);
}
Pending StarForest::begin_reduce(std::span<const Flow> flows, Op op) const {
  return begin(Direction::to_roots, flows, op, Completion::by_handle);
}

void StarForest::broadcast(const Source& roots, const Target& leaves) const {
  broadcast(std::array{Flow{.from = roots, .to = leaves}});
}
void StarForest::reduce(const Source& leaves, const Target& roots, Op op) const {
  reduce(std::array{Flow{.from = leaves, .to = roots}}, op);
}
Pending StarForest::begin_broadcast(const Source& roots, const Target& leaves) const {
  return begin_broadcast(std::array{Flow{.from = roots, .to = leaves}});
}
Pending StarForest::begin_reduce(const Source& leaves, const Target& roots, Op op) const {
  return begin_reduce(std::array{Flow{.from = leaves, .to = roots}}, op);
}

StarForest::Slots StarForest::slots(const Target& roots) const {
  const ForestSide& side = *state_->roots;
  require_fit(roots, side);
  if (!state_->slot_forest) {
    const auto own_slot = [](Offset slot) { return Range{.begin = slot, .end = slot + 1}; };
    state_->slot_forest = std::make_unique<StarForest>(StarForest(comm(), rewritten(side, own_slot), state_->leaves));
  }
  if (const std::pair type{roots.entry_bytes, roots.memory}; type != state_->slot_type) {
    state_->slot_values = detail::allocate("fetched values", side.slot_count() * roots.entry_bytes, roots.memory);
    state_->slot_type = type;
  }
  return {.values = state_->slot_values.get(),
          .count = side.slot_count(),
          .merge = side.merge(roots.memory, nullptr, 0),
          .forest = state_->slot_forest.get()};
}

StarForest StarForest::subset(std::span<const LocalId> positions) const {
  const ForestSide& roots = *state_->roots;
  const ForestSide& leaves = *state_->leaves;
  const Buffer<char> kept_leaves = agree(comm(), [&] {
    std::vector<LocalId> slot_at(leaves.extent, -1);
    for (LocalId slot = 0; slot < leaves.slot_count(); ++slot) {
      slot_at[leaves.positions.host[slot]] = slot;
    }
    Buffer<char> kept(leaves.slot_count(), 0);
    for (const LocalId position : positions) {
      if (position < 0 || position >= leaves.extent || slot_at[position] < 0) {
        throw LocalError("position {} is not a leaf", position);
      }
      kept[slot_at[position]] = 1;
    }
    return kept;
  });
  const Buffer<char> kept_roots = transfer<char>(comm(), kept_leaves, leaves.segments, roots.segments);
  return {comm(), rewritten(roots, [&](Offset slot) { return position_range(roots, slot, kept_roots[slot]); }),
          rewritten(leaves, [&](Offset slot) { return position_range(leaves, slot, kept_leaves[slot]); })};
}

StarForest StarForest::with_leaves_moved(std::span<const LocalId> places) const {
  const ForestSide& leaves = *state_->leaves;
  return agree(comm(), [&] {
    if (std::ssize(places) < leaves.extent) {
      throw LocalError("{} places were given for leaves that reach position {}", places.size(), leaves.extent - 1);
    }
    const auto moved =
        leaves.positions.host | std::views::transform([&](LocalId position) { return places[position]; });
    return StarForest(comm(), state_->roots, leaf_side(leaves.segments, Buffer<LocalId>(std::from_range, moved)));
  });
}

Buffer<Offset> StarForest::leaf_offsets(std::span<const Offset> root_offsets, LocalId leaf_extent) const {
  const Buffer<Offset> lengths(
      std::from_range,
      root_offsets | std::views::pairwise_transform([](Offset begin, Offset end) { return end - begin; }));
  Buffer<Offset> offsets = agree(comm(), [&] {
    if (std::ssize(lengths) < state_->roots->extent || leaf_extent < state_->leaves->extent) {
      throw LocalError("jagged data has {} roots and {} leaves, but the forest reaches {} and {}", lengths.size(),
                       leaf_extent, state_->roots->extent, state_->leaves->extent);
    }
    return Buffer<Offset>(Offset{leaf_extent} + 1, 0);
  });
  broadcast(lengths, std::span(offsets).subspan(1));
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

StarForest StarForest::expanded(std::span<const Offset> root_offsets, std::span<const Offset> leaf_offsets) const {
  const Buffer<Offset> expected = this->leaf_offsets(root_offsets, static_cast<LocalId>(std::ssize(leaf_offsets) - 1));
  const auto values_of = [](const ForestSide& side, std::span<const Offset> offsets) {
    return rewritten(side, [&](Offset slot) {
      const LocalId position = side.positions.host[slot];
      if (offsets[position] < 0 || offsets[position] > offsets[position + 1]) {
        throw LocalError("the offsets of jagged data do not ascend at position {}", position);
      }
      return Range{.begin = offsets[position], .end = offsets[position + 1]};
    });
  };
  return agree(comm(), [&] {
    for (const LocalId leaf : state_->leaves->positions.host) {
      if (leaf_offsets[leaf + 1] - leaf_offsets[leaf] != expected[leaf + 1] - expected[leaf]) {
        throw LocalError("the leaf at position {} has {} values, but its root has {}", leaf,
                         leaf_offsets[leaf + 1] - leaf_offsets[leaf], expected[leaf + 1] - expected[leaf]);
      }
    }
    return StarForest(comm(), values_of(*state_->roots, root_offsets), values_of(*state_->leaves, leaf_offsets));
  });
}

}  // namespace partita
