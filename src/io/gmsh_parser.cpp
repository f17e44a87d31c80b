#include "gmsh_parser.hpp"

#include "gmsh_scanner.hpp"

#include <set>

namespace partita::detail {
namespace {

struct Shape {
  int dimension;
  int corners;
};

Shape shape_of(std::int64_t type) {
  const auto refuse = [&](std::string_view name) -> Shape {
    throw LocalError(
        "found {} (element type {}); only linear triangles, quadrilaterals, tetrahedra and hexahedra are read", name,
        type);
  };
  switch (type) {
    case 15: return {.dimension = 0, .corners = 1};
    case 1: return {.dimension = 1, .corners = 2};
    case 2: return {.dimension = 2, .corners = 3};
    case 3: return {.dimension = 2, .corners = 4};
    case 4: return {.dimension = 3, .corners = 4};
    case 5: return {.dimension = 3, .corners = 8};
    case 6: return refuse("prisms");
    case 7: return refuse("pyramids");
    case 8: return refuse("second-order lines");
    case 9: return refuse("second-order triangles");
    case 10:
    case 16: return refuse("second-order quadrilaterals");
    case 11: return refuse("second-order tetrahedra");
    case 12:
    case 17: return refuse("second-order hexahedra");
    default: return refuse("higher-order or unknown elements");
  }
}

/// Version 2.2 repeats an element for each further physical group that it is in.
Jagged<LocalId> without_repeats(const Jagged<LocalId>& cells, Offset node_count) {
  const auto by_first_node = group<Offset>(node_count, [&](const auto& emit) {
    for (Offset cell = 0; cell < cells.size(); ++cell) {
      emit(std::ranges::min(cells[cell]), cell);
    }
  });
  Jagged<LocalId> distinct;
  for (Offset node = 0; node < node_count; ++node) {
    std::set<std::vector<LocalId>> seen;
    for (const Offset cell : by_first_node[node]) {
      std::vector<LocalId> corners(std::from_range, cells[cell]);
      std::ranges::sort(corners);
      if (seen.insert(std::move(corners)).second) {
        distinct.push_back(cells[cell]);
      }
    }
  }
  return distinct;
}

class GmshParser {
public:
  explicit GmshParser(GmshScanner& scanner) : in_(&scanner) {}

  GmshContents parse() {
    while (!in_->at_end()) {
      const std::string_view word = in_->word();
      if (!word.starts_with('$') || (version_ == 0 && word != "$MeshFormat" && word != "$Comments")) {
        throw LocalError("expected {}, but found {}", version_ == 0 ? "$MeshFormat" : "a section", quoted(word));
      }
      if (read_section(word.substr(1))) {
        in_->end_section(word.substr(1));
      } else {
        mesh_.has_periodic_section |= word == "$Periodic";
        in_->skip_section(word.substr(1));
      }
    }
    if (mesh_.dimension == 0) {
      throw LocalError("the file has no cells");
    }
    const auto is_top = [&](const auto& key) { return key.first == mesh_.dimension; };
    if (version_ == 2 && std::ranges::count_if(mesh_.groups | std::views::keys, is_top) > 1) {
      mesh_.cells = without_repeats(mesh_.cells, std::ssize(mesh_.points));
    }
    return std::move(mesh_);
  }

private:
  bool read_section(std::string_view name) {
    if (name == "MeshFormat") {
      read_format();
    } else if (name == "PhysicalNames") {
      read_names();
    } else if (version_ == 4 && (name == "Entities" || name == "PartitionedEntities")) {
      read_entities(name != "Entities");
    } else if (name == "Nodes") {
      version_ == 4 ? read_node_blocks() : read_node_list();
      index_nodes();
    } else if (name == "Elements") {
      version_ == 4 ? read_element_blocks() : read_element_list();
    } else {
      return false;
    }
    return true;
  }

  void read_format() {
    const double version = in_->real("version");
    if (version != 4.1 && (version < 2 || version > 2.2)) {
      throw LocalError("this is version {} of the format; save the mesh as 4.1 or 2.2", version);
    }
    version_ = static_cast<int>(version);
    is_binary_ = in_->integer("file type") != 0;
    has_short_sizes_ = in_->integer("data size") == 4;
    start_numbers();
    if (const std::int64_t one = is_binary_ ? in_->integer("byte order mark") : 1; one == 1 << 24) {
      in_->swap_bytes();
    } else if (one != 1) {
      throw LocalError("the binary data is damaged; was the file copied as text?");
    }
  }

  void start_numbers() {
    if (is_binary_) {
      in_->start_binary();
    }
  }

  /// What the format calls a `size_t`.
  std::int64_t size(std::string_view what) {
    return version_ == 2 || has_short_sizes_ ? in_->integer(what) : in_->integer<std::int64_t>(what);
  }
  std::int64_t count(std::string_view what) { return in_->plausible(size(what), what); }
  int small(std::string_view what) { return narrow<int>(in_->integer(what), what); }
  int group_number() { return narrow<int>(std::abs(std::int64_t{small("physical tag")}), "a physical tag"); }

  void skip_integers(std::int64_t count, std::string_view what) {
    while (count-- > 0) {
      in_->integer(what);
    }
  }

  void skip_reals(int count, std::string_view what) {
    while (count-- > 0) {
      in_->real(what);
    }
  }

  void read_names() {
    for (std::int64_t k = count("number of names"); k > 0; --k) {
      const int dimension = small("dimension");
      const int number = group_number();
      const std::string_view text = in_->line();
      const std::size_t open = text.find('"');
      if (open == text.rfind('"')) {
        throw LocalError("expected a name in double quotes, but found {}", quoted(text));
      }
      mesh_.groups[{dimension, number}].name = text.substr(open + 1, text.rfind('"') - open - 1);
    }
  }

  void read_entities(bool are_partitioned) {
    start_numbers();
    if (are_partitioned) {
      size("number of partitions");
      skip_integers(2 * count("number of ghost entities"), "ghost entity");
    }
    std::array<std::int64_t, 4> counts{};
    std::ranges::generate(counts, [&] { return count("number of entities"); });
    for (int dimension = 0; dimension < 4; ++dimension) {
      for (std::int64_t k = 0; k < counts.at(dimension); ++k) {
        std::vector<int>& groups = groups_of_entity_[{dimension, small("entity tag")}];
        // The interfaces between partitions inherit the groups of the entity that they cut through.
        const bool is_interface = are_partitioned && small("parent dimension") != dimension;
        if (are_partitioned) {
          small("parent tag");
          skip_integers(count("number of partitions"), "partition");
        }
        skip_reals(dimension == 0 ? 3 : 6, "bounding box");
        groups.resize(count("number of physical tags"));
        std::ranges::generate(groups, [&] { return group_number(); });
        groups.resize(is_interface ? 0 : groups.size());
        skip_integers(dimension == 0 ? 0 : count("number of bounding entities"), "bounding entity");
      }
    }
  }

  void read_point() {
    for (double& coordinate : mesh_.points.emplace_back()) {
      coordinate = in_->real("coordinate");
      if (!std::isfinite(coordinate)) {
        throw LocalError("a coordinate is {}", coordinate);
      }
    }
  }

  void read_node_list() {
    const std::int64_t nodes = count("number of nodes");
    start_numbers();
    for (std::int64_t k = 0; k < nodes; ++k) {
      tags_.push_back(size("node tag"));
      read_point();
    }
  }

  /// Reads the head of a section of blocks, and calls `read_block(dimension, entity, kind, count)` on each.
  void read_blocks(std::string_view items, const auto& read_block) {
    start_numbers();
    const std::int64_t blocks = count("number of blocks");
    const std::int64_t promised = count(compose("number of {}", items));
    size("lowest tag");
    size("highest tag");
    std::int64_t found = 0;
    for (std::int64_t block = 0; block < blocks; ++block) {
      const int dimension = small("entity dimension");
      const int entity = small("entity tag");
      const int kind = small("type of a block");
      const std::int64_t length = count("length of a block");
      read_block(dimension, entity, kind, length);
      found += length;
    }
    if (found != promised) {
      throw LocalError("the section promises {} {}, but its blocks hold {}", promised, items, found);
    }
  }

  void read_node_blocks() {
    read_blocks("nodes", [&](int dimension, int /*entity*/, int is_parametric, std::int64_t nodes) {
      std::ranges::generate_n(std::back_inserter(tags_), nodes, [&] { return size("node tag"); });
      for (std::int64_t k = 0; k < nodes; ++k) {
        read_point();
        skip_reals(is_parametric != 0 ? dimension : 0, "parametric coordinate");
      }
    });
  }

  void index_nodes() {
    narrow<LocalId>(tags_.size(), "the number of nodes");
    mesh_.tags = IdTable(tags_);
    tags_count_from_one_ = std::ranges::equal(tags_, std::views::iota(1, std::ssize(tags_) + 1));
    for (const auto [node, tag] : std::views::enumerate(tags_)) {
      if (mesh_.tags.finder().find(tag) != node) {
        throw LocalError("node {} is defined twice in this section", tag);
      }
    }
  }

  void read_corners(Shape shape, std::span<const int> groups) {
    std::array<LocalId, 8> storage{};
    const std::span<LocalId> corners(storage.data(), shape.corners);
    for (LocalId& corner : corners) {
      const std::int64_t tag = size("node of an element");
      corner = tags_count_from_one_ && tag > 0 && tag <= std::ssize(tags_) ? static_cast<LocalId>(tag - 1)
                                                                           : mesh_.tags.finder().find(tag);
      if (corner == absent) {
        throw LocalError("an element uses node {}, which the file has not defined", tag);
      }
    }
    if (shape.dimension > mesh_.dimension) {
      mesh_.dimension = shape.dimension;
      mesh_.cells = {};
    }
    if (shape.dimension == mesh_.dimension) {
      mesh_.cells.push_back(corners);
    }
    for (const int number : groups) {
      if (number != 0) {
        GmshContents::Group& group = mesh_.groups[{shape.dimension, number}];
        group.nodes.append_range(corners);
        group.elements.emplace_back(corners.front(), element_digest(corners | std::views::transform([&](LocalId node) {
                                                                      return tags_[node];
                                                                    })));
      }
    }
  }

  void read_element_list() {
    std::int64_t remaining = count("number of elements");
    start_numbers();
    while (remaining > 0) {
      // A binary file gives the type and the number of tags once for a run of elements.
      skip_integers(is_binary_ ? 0 : 1, "element tag");
      const Shape shape = shape_of(in_->integer("element type"));
      const std::int64_t run = is_binary_ ? count("length of a block") : 1;
      const std::int64_t tags = count("number of tags");
      for (std::int64_t k = 0; k < run; ++k, --remaining) {
        skip_integers(is_binary_ ? 1 : 0, "element tag");
        const int number = tags > 0 ? group_number() : 0;
        skip_integers(tags - 1, "tag");
        read_corners(shape, {&number, 1});
      }
    }
  }

  void read_element_blocks() {
    read_blocks("elements", [&](int dimension, int entity, int type, std::int64_t elements) {
      const Shape shape = shape_of(type);
      const std::vector<int>& groups = groups_of_entity_[{dimension, entity}];
      for (std::int64_t k = 0; k < elements; ++k) {
        size("element tag");
        read_corners(shape, groups);
      }
    });
  }

  GmshScanner* in_;
  int version_ = 0;
  bool is_binary_ = false;
  bool has_short_sizes_ = false;
  Buffer<GlobalId> tags_;
  bool tags_count_from_one_ = false;
  std::map<std::pair<int, int>, std::vector<int>> groups_of_entity_;
  GmshContents mesh_;
};

}  // namespace

GmshContents parse_gmsh(std::string_view name, std::string_view contents) {
  GmshScanner scanner(contents);
  try {
    return GmshParser(scanner).parse();
  } catch (const LocalError& error) {
    throw LocalError("{}{}: {}", name, scanner.place(), error.what());
  }
}

}  // namespace partita::detail
