#pragma once

#include <partita/assembly/mesh.hpp>

#include <map>

namespace partita::detail {

/// A whole Gmsh file on one rank. Nodes are named by their position among `tags`.
struct GmshContents {
  struct Group {
    std::string name;
    Buffer<LocalId> nodes;
    /// For each element, one of its corners, and the digest of their tags.
    Buffer<std::pair<LocalId, std::uint64_t>> elements;
  };

  IdTable tags;
  Buffer<Point> points;
  int dimension = 0;
  /// The elements of that dimension.
  Jagged<LocalId> cells;
  /// By dimension and number.
  std::map<std::pair<int, int>, Group> groups;
  bool has_periodic_section = false;
};

/// A bad file is a `LocalError` of the form `name:line: cause`.
GmshContents parse_gmsh(std::string_view name, std::string_view contents);

}  // namespace partita::detail
