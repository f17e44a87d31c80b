#include <partita/assembly/mesh.hpp>

#include <partita/core/profile.hpp>

namespace partita {
namespace {

using Corners = std::vector<int>;

const std::vector<Corners>& facets_of_shape(int dimension, std::size_t corners) {
  static const std::array<std::tuple<int, std::size_t, std::vector<Corners>>, 5> shapes{{
      {1, 2, {{0}, {1}}},
      {2, 3, {{0, 1}, {1, 2}, {2, 0}}},
      {2, 4, {{0, 1}, {1, 2}, {2, 3}, {3, 0}}},
      {3, 4, {{0, 1, 2}, {0, 1, 3}, {0, 2, 3}, {1, 2, 3}}},
      {3, 8, {{0, 1, 2, 3}, {4, 5, 6, 7}, {0, 1, 5, 4}, {1, 2, 6, 5}, {2, 3, 7, 6}, {3, 0, 4, 7}}},
  }};
  for (const auto& [shape_dimension, shape_corners, facets] : shapes) {
    if (shape_dimension == dimension && shape_corners == corners) {
      return facets;
    }
  }
  throw LocalError("no linear cell has {} corners in {} dimensions", corners, dimension);
}

struct Facet {
  LocalId cell;
  int side;
};

auto nodes_of(const Mesh& mesh, Facet facet) {
  const std::span<const LocalId> nodes = mesh.cells.nodes_of(facet.cell);
  return facets_of_shape(mesh.dimension, nodes.size())[facet.side] |
         std::views::transform([nodes](int corner) { return nodes[corner]; });
}

/// The facets that no other cell of this rank has. Equal facets meet at their lowest node.
std::vector<Facet> unmatched_facets(const Mesh& mesh) {
  const auto at_node = group<Facet>(std::ssize(mesh.points), [&](const auto& emit) {
    for (LocalId cell = 0; cell < mesh.cells.own_cell_count(); ++cell) {
      const auto sides = std::ssize(facets_of_shape(mesh.dimension, mesh.cells.nodes_of(cell).size()));
      for (Facet facet{.cell = cell, .side = 0}; facet.side < sides; ++facet.side) {
        emit(std::ranges::min(nodes_of(mesh, facet)), facet);
      }
    }
  });
  std::vector<Facet> unmatched;
  std::vector<std::pair<std::uint64_t, Facet>> digests;
  const auto digest_of = [&](Facet facet) {
    return std::ranges::fold_left(nodes_of(mesh, facet) | std::views::transform(scramble), std::uint64_t{0},
                                  std::plus{});
  };
  for (Offset node = 0; node < at_node.size(); ++node) {
    digests.assign_range(at_node[node] |
                         std::views::transform([&](Facet facet) { return std::pair(digest_of(facet), facet); }));
    std::ranges::sort(digests, {}, [](const auto& digest) { return digest.first; });
    for (const auto equals :
         digests | std::views::chunk_by([](const auto& a, const auto& b) { return a.first == b.first; })) {
      if (equals.size() == 1) {
        unmatched.push_back(equals.front().second);
      }
    }
  }
  return unmatched;
}

}  // namespace

std::vector<LocalId> Mesh::nodes_in(std::string_view group) const {
  const bool is_name = !group.empty() && std::ranges::contains(groups, group, &MeshGroup::name);
  std::vector<LocalId> nodes;
  bool is_known = false;
  std::string known;
  for (const MeshGroup& each : groups) {
    if (is_name ? each.name == group : each.dimension < dimension && std::to_string(each.number) == group) {
      is_known = true;
      nodes.append_range(each.nodes);
    }
    known += compose("{}{} {:?} ({}D)", known.empty() ? "" : ", ", each.number, each.name, each.dimension);
  }
  if (!is_known) {
    throw Error("the mesh has no group {:?}, by name or by a number below {}D; its groups are: {}", group, dimension,
                known.empty() ? "none" : known);
  }
  sort_and_deduplicate(nodes);
  return nodes;
}

PartitionedVector<double> Mesh::coordinates() const {
  const Partition partition = cells.partition().with_block_size(dimension);
  Buffer<double> own;
  own.reserve(partition.own_size());
  for (const Point& point : points | std::views::take(partition.nodes().own_size())) {
    own.append_range(point | std::views::take(dimension));
  }
  return {partition, own};
}

Boundary boundary_of(const Mesh& mesh) {
  const Phase phase("boundary");
  const Communicator& comm = mesh.cells.partition().comm();
  const std::vector<Facet> candidates = agree(comm, [&] { return unmatched_facets(mesh); });

  // A facet between two ranks is a candidate on both. Numbering the facets lets the ranks count them.
  const IdMap ids = mesh.cells.partition().map(Memory::host);
  Jagged<Key> keys;
  std::vector<GlobalId> corners;
  for (const Facet facet : candidates) {
    corners.assign_range(nodes_of(mesh, facet) |
                         std::views::transform([&](LocalId node) { return ids.global_node(node); }));
    keys.push_back({Key(corners)});
  }
  const Dofs numbered = number_dofs(comm, keys);
  const Partition& partition = numbered.partition();
  std::vector<int> holders(partition.local_size(), 1);
  const std::span ghosts = std::span(holders).subspan(partition.own_size());
  partition.forest().reduce(ghosts, holders, Op::sum);
  partition.forest().broadcast(holders, ghosts);

  Jagged<LocalId> facets;
  std::vector<LocalId> cells;
  for (const auto [facet, id] : std::views::zip(candidates, numbered.nodes().host)) {
    if (holders[id] == 1) {
      facets.push_back(nodes_of(mesh, facet));
      cells.push_back(facet.cell);
    }
  }
  return {.facets = {mesh.cells.partition(), facets}, .cells = std::move(cells)};
}

}  // namespace partita
