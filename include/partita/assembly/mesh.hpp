#pragma once

#include <partita/assembly/dofs.hpp>

#include <ranges>
#include <string>

namespace partita {

using Point = std::array<double, 3>;

/// Whether a corner of a line, quadrilateral or hexahedron lies at the far end of an axis: 0 or 1.
constexpr int side_of_corner(int corner, int axis) {
  return ((axis == 0 ? corner ^ (corner >> 1) : corner) >> axis) & 1;
}

/// Names a cell or facet by the numbers of its corners, in any order.
template <std::ranges::input_range Numbers> std::uint64_t element_digest(Numbers&& corners) {
  return std::ranges::fold_left(std::forward<Numbers>(corners), std::uint64_t{0},
                                [](std::uint64_t sum, auto corner) { return sum + hash_of(corner); });
}

/// A named or numbered part of a mesh. All ranks list the same groups.
struct MeshGroup {
  int dimension = 0;
  int number = 0;
  std::string name;
  /// Its nodes among this rank's local ones, ascending.
  std::vector<LocalId> nodes{};
  /// The `element_digest` of the keys of its cells or facets: all that this rank has, and perhaps others.
  std::vector<std::uint64_t> elements{};
};

/// One rank's part of a mesh of linear cells: lines, triangles, quadrilaterals, tetrahedra or hexahedra,
/// told apart by their dimension and number of corners. Corners are in the order of Gmsh and VTK, and a
/// cell may have either orientation.
struct Mesh {
  int dimension;
  Dofs cells;
  /// One per local node.
  Buffer<Point> points;
  std::vector<MeshGroup> groups{};
  /// Whether the mesh's file pairs up periodic nodes. Those are not joined here.
  bool has_periodic_section = false;

  /// The local nodes of all groups with this name or, failing that, of those with this number below the
  /// mesh's dimension. If there are none, an `Error` lists the groups.
  std::vector<LocalId> nodes_in(std::string_view group) const;
  /// The same for the cells of the groups of the mesh's dimension, such as a material's.
  std::vector<LocalId> cells_in(std::string_view group) const;

  /// The first `dimension` coordinates of each own node, as a block vector. Collective.
  PartitionedVector<double> coordinates() const;
};

/// The facets that belong to one cell only.
struct Boundary {
  /// A quadrilateral's corners run around it, in either direction.
  CellDofs facets;
  /// The cell of each facet.
  std::vector<LocalId> cells;
};

/// Collective.
Boundary boundary_of(const Mesh& mesh);
/// Those in a group of facets, by name or number. Collective.
Boundary boundary_of(const Mesh& mesh, std::string_view group);

}  // namespace partita
