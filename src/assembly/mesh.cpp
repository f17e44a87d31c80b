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
  for (Offset node = 0; node < at_node.size(); ++node) {
    digests.assign_range(at_node[node] | std::views::transform([&](Facet facet) {
                           return std::pair(element_digest(nodes_of(mesh, facet)), facet);
                         }));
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

/// The groups with this name or, failing that, this number, whose dimension lies in the range for that case.
std::vector<const MeshGroup*> groups_called(const Mesh& mesh, std::string_view name, std::string_view what,
                                            Range by_name, Range by_number) {
  const bool is_name = !name.empty() && std::ranges::contains(mesh.groups, name, &MeshGroup::name);
  std::vector<const MeshGroup*> found;
  std::string known;
  for (const MeshGroup& each : mesh.groups) {
    if ((is_name ? by_name : by_number).contains(each.dimension) &&
        (is_name ? each.name : std::to_string(each.number)) == name) {
      found.push_back(&each);
    }
    known += compose("{}{} {:?} ({}D)", known.empty() ? "" : ", ", each.number, each.name, each.dimension);
  }
  if (found.empty()) {
    throw Error("the mesh has no group {:?}{}; its groups are: {}", name, what, known.empty() ? "none" : known);
  }
  return found;
}

/// Those of the `elements` that lie in a group of the given dimension.
std::vector<LocalId> members(const Mesh& mesh, const CellDofs& elements, int dimension, std::string_view name) {
  const Range exactly{.begin = dimension, .end = dimension + 1};
  std::vector<std::uint64_t> digests;
  for (const MeshGroup* each : groups_called(mesh, name, compose(" in {}D", dimension), exactly, exactly)) {
    digests.append_range(each->elements);
  }
  std::ranges::sort(digests);
  const auto key_of = [&](LocalId node) { return mesh.cells.key(node).numbers().front(); };
  const auto is_member = [&](LocalId element) {
    return std::ranges::binary_search(digests,
                                      element_digest(elements.nodes_of(element) | std::views::transform(key_of)));
  };
  return {std::from_range, std::views::iota(0, elements.cell_count()) | std::views::filter(is_member)};
}

}  // namespace

std::vector<LocalId> Mesh::nodes_in(std::string_view group) const {
  std::vector<LocalId> nodes;
  for (const MeshGroup* each : groups_called(*this, group, compose(", by name or by a number below {}D", dimension),
                                             {.end = 4}, {.end = dimension})) {
    nodes.append_range(each->nodes);
  }
  sort_and_deduplicate(nodes);
  return nodes;
}

std::vector<LocalId> Mesh::cells_in(std::string_view group) const { return members(*this, cells, dimension, group); }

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

Boundary boundary_of(const Mesh& mesh, std::string_view group) {
  const Boundary whole = boundary_of(mesh);
  Jagged<LocalId> facets;
  std::vector<LocalId> cells;
  for (const LocalId facet : members(mesh, whole.facets, mesh.dimension - 1, group)) {
    facets.push_back(whole.facets.nodes_of(facet));
    cells.push_back(whole.cells[facet]);
  }
  return {.facets = {mesh.cells.partition(), facets}, .cells = std::move(cells)};
}

}  // namespace partita
