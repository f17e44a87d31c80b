#include <partita/partition/grid.hpp>

#include <algorithm>

namespace partita {
namespace {

using Box = std::vector<Range>;

/// Calls `visit(point)` for each point of the box, first axis fastest.
void for_each_point(const Box& box, const auto& visit) {
  if (std::ranges::any_of(box, [](Range range) { return range.size() == 0; })) {
    return;
  }
  std::vector<GlobalId> point(std::from_range, box | std::views::transform(&Range::begin));
  for (std::size_t axis = 0; axis < box.size();) {
    visit(std::span<const GlobalId>(point));
    for (axis = 0; axis < box.size() && ++point[axis] == box[axis].end; ++axis) {
      point[axis] = box[axis].begin;
    }
  }
}

bool contains(const Box& box, std::span<const GlobalId> point) {
  return std::ranges::equal(box, point, [](Range range, GlobalId x) { return range.contains(x); });
}

/// Deals the prime factors of `ranks`, largest first, to the axis whose boxes are longest.
std::vector<int> balanced_ranks(int ranks, std::span<const GlobalId> extents) {
  std::vector<int> factors;
  for (int factor = 2; ranks > 1; ++factor) {
    for (; ranks % factor == 0; ranks /= factor) {
      factors.push_back(factor);
    }
  }
  std::vector<int> counts(extents.size(), 1);
  for (const int factor : factors | std::views::reverse) {
    const auto length = [&](std::size_t axis) { return static_cast<double>(extents[axis]) / counts[axis]; };
    counts[std::ranges::max(std::views::iota(0UZ, extents.size()) | std::views::reverse, {}, length)] *= factor;
  }
  return counts;
}

template <class T> std::vector<T> per_axis(std::vector<T> given, std::size_t axes, std::string_view name) {
  if (!given.empty() && given.size() != axes) {
    throw LocalError("{} has {} entries, but the grid has {} axes", name, given.size(), axes);
  }
  given.resize(axes);
  return given;
}

/// Where each box starts along an axis, and where the last ends.
std::vector<GlobalId> cuts_along(GlobalId extent, int ranks, std::span<const GlobalId> sizes) {
  std::vector<GlobalId> cuts{0};
  for (const GlobalId size : sizes) {
    cuts.push_back(cuts.back() + size);
  }
  for (int box = 0; sizes.empty() && box < ranks; ++box) {
    cuts.push_back(even_share(extent, ranks, box).end);
  }
  if (!std::ranges::is_sorted(cuts) || cuts.back() != extent) {
    throw LocalError("the boxes along an axis of {} points must not be negative, and must add up to it", extent);
  }
  return cuts;
}

Box padded(const Communicator& comm, Box box, const GridOptions& options) {
  return agree(comm, [&] {
    const bool is_empty = std::ranges::any_of(box, [](Range range) { return range.size() == 0; });
    double points = 1;
    for (const auto [range, layers] :
         std::views::zip(box, per_axis(options.ghost_layers, box.size(), "ghost_layers"))) {
      if (layers < 0) {
        throw LocalError("the number of ghost layers, {}, is negative", layers);
      }
      range = is_empty ? range : Range{.begin = range.begin - layers, .end = range.end + layers};
      points *= static_cast<double>(range.size());
    }
    if (points > std::numeric_limits<LocalId>::max()) {
      throw LocalError("a box of {:.0f} points is more than one rank can hold; use more ranks", points);
    }
    return box;
  });
}

}  // namespace

Grid::Axes::Axes(const Communicator& comm, std::vector<GlobalId> sizes, const GridOptions& options)
    : extents(std::move(sizes)) {
  std::uint64_t digest = 0;
  agree(comm, [&] {
    if (extents.empty() || std::ranges::min(extents) < 0) {
      throw LocalError("a grid needs at least one axis, and no negative extent");
    }
    periodic = per_axis(options.periodic, extents.size(), "periodic");
    const auto box_sizes = per_axis(options.box_sizes, extents.size(), "box_sizes");
    const auto ranks =
        options.ranks.empty() ? balanced_ranks(comm.size(), extents) : per_axis(options.ranks, extents.size(), "ranks");
    double boxes = 1;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      cuts.push_back(cuts_along(extents[axis], std::min(ranks[axis], comm.size() + 1), box_sizes[axis]));
      boxes *= static_cast<double>(cuts.back().size() - 1);
      digest = std::ranges::fold_left(cuts.back(), hash_of(digest, periodic[axis] ? 1 : 0),
                                      [](std::uint64_t a, GlobalId b) { return hash_of(a, b); });
    }
    if (boxes != comm.size()) {
      throw LocalError("the grid is cut into {} boxes, but there are {} ranks", boxes, comm.size());
    }
  });
  require_same(comm, static_cast<std::int64_t>(digest >> 40U), "the digest of the grid's extents and boxes");
}

Box Grid::Axes::box_of(int rank) const {
  Box box;
  for (const auto& ends : cuts) {
    const int boxes = static_cast<int>(ends.size()) - 1;
    box.push_back({.begin = ends[rank % boxes], .end = ends[rank % boxes + 1]});
    rank /= boxes;
  }
  return box;
}

int Grid::Axes::owner_of(GlobalId id) const {
  Offset rank = 0;
  Offset stride = 1;
  for (const auto [extent, ends] : std::views::zip(extents, cuts)) {
    rank += stride * (std::ranges::upper_bound(ends, id % extent) - ends.begin() - 1);
    stride *= std::ssize(ends) - 1;
    id /= extent;
  }
  return static_cast<int>(rank);
}

GlobalId Grid::Axes::id_at(std::span<const GlobalId> point) const {
  GlobalId id = 0;
  for (std::size_t axis = extents.size(); axis-- > 0;) {
    const GlobalId extent = extents[axis];
    const bool inside = 0 <= point[axis] && point[axis] < extent;
    if (!inside && !periodic[axis]) {
      return absent;
    }
    id = id * extent + (inside ? point[axis] : (point[axis] % extent + extent) % extent);
  }
  return id;
}

Grid::Grid(const Communicator& comm, std::vector<GlobalId> extents, const GridOptions& options)
    : axes_(comm, std::move(extents), options), own_box_(axes_.box_of(comm.rank())),
      padded_box_(padded(comm, own_box_, options)), partition_(make_partition(comm)) {}

Partition Grid::make_partition(const Communicator& comm) const {
  Buffer<GlobalId> own;
  Buffer<GlobalId> ghosts;
  agree(comm, [&] {
    for_each_point(padded_box_, [&](std::span<const GlobalId> point) {
      if (const GlobalId id = axes_.id_at(point); id != absent) {
        (contains(own_box_, point) ? own : ghosts).push_back(id);
      }
    });
  });
  const auto search = [axes = axes_](std::span<const GlobalId> ids) {
    return Buffer<int>(std::from_range, ids | std::views::transform([&](GlobalId id) { return axes.owner_of(id); }));
  };
  return Partition::from_rule(comm, own, search).with_ghosts(ghosts);
}

Buffer<LocalId> Grid::padded_local_ids() const {
  Buffer<LocalId> ids;
  LocalId next_own = 0;
  LocalId next_ghost = partition_.own_size();
  for_each_point(padded_box_, [&](std::span<const GlobalId> point) {
    ids.push_back(axes_.id_at(point) == absent ? absent : (contains(own_box_, point) ? next_own : next_ghost)++);
  });
  return ids;
}

StarForest Grid::halo() const {
  const IdMap ids = partition_.map(Memory::host);
  Buffer<LocalId> own_positions;
  Buffer<Leaf> leaves;
  LocalId position = 0;
  for (const LocalId local : padded_local_ids()) {
    if (local >= ids.own_nodes) {
      leaves.push_back({.position = position, .owner = ids.owner(local), .root = ids.to_global(local)});
    } else if (local != absent) {
      own_positions.push_back(position);
    }
    ++position;
  }
  return {partition_.comm(), [&](GlobalId id) { return own_positions[ids.own_node(id)]; }, leaves};
}

}  // namespace partita
