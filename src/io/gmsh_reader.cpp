#include <partita/io/gmsh.hpp>

#include "gmsh_parser.hpp"

#include <partita/comm/binary_file.hpp>
#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>
#include <partita/partition/partitioners.hpp>

namespace partita {
namespace {

using detail::GmshContents;

/// Empty on all ranks but the first.
GmshContents parse_on_root(const Communicator& comm, const std::filesystem::path& path) {
  const BinaryFile file(comm, path);
  const Offset bytes = comm.is_root() ? file.size() : 0;
  require_memory(comm, 3 * static_cast<double>(bytes), compose("{}: a mesh of {} bytes", file.name(), file.size()));
  Buffer<char> text(bytes);
  file.read(0, std::as_writable_bytes(std::span(text)));
  GmshContents contents;
  raise_first(comm, failure_of([&] {
                if (comm.is_root()) {
                  contents = detail::parse_gmsh(file.name(), std::string_view(text));
                }
              }));
  return contents;
}

/// The points in the order of a Z-shaped curve through their bounding box.
Buffer<Offset> along_curve(std::span<const double> coordinates) {
  Point low{};
  double side = std::numeric_limits<double>::min();
  for (int axis = 0; axis < 3 && !coordinates.empty(); ++axis) {
    const auto [least, most] = std::ranges::minmax(coordinates | std::views::drop(axis) | std::views::stride(3));
    low.at(axis) = least;
    side = std::max(side, most - least);
  }
  Buffer<std::pair<std::uint32_t, LocalId>> keys(narrow<LocalId>(coordinates.size() / 3, "the number of cells"));
  for (LocalId point = 0; point < std::ssize(keys); ++point) {
    keys[point] = {0, point};
    for (unsigned axis = 0; axis < 3; ++axis) {
      const auto step = static_cast<std::uint32_t>(
          std::fmin((coordinates[3 * Offset{point} + axis] - low.at(axis)) / side, 1) * 1023);
      for (unsigned bit = 0; bit < 10; ++bit) {
        keys[point].first |= (step >> bit & 1U) << (3 * bit + axis);
      }
    }
  }
  std::ranges::sort(keys);
  return {std::from_range, keys | std::views::values};
}

/// This rank's cells, as node tags. Neighbours follow each other, which they do not in a file.
Jagged<GlobalId> deal_cells(const Communicator& comm, const GmshContents& file) {
  Buffer<double> centres(3 * file.cells.size(), 0);
  for (Offset cell = 0; cell < file.cells.size(); ++cell) {
    for (const LocalId node : file.cells[cell]) {
      for (int axis = 0; axis < 3; ++axis) {
        centres[3 * cell + axis] += file.points[node].at(axis) / static_cast<double>(file.cells[cell].size());
      }
    }
  }
  const std::vector<int> colours = bisect_coordinates(comm, centres, 3);
  const Buffer<Offset> order = along_curve(centres);
  const Route route(
      comm, Buffer<int>(std::from_range, order | std::views::transform([&](Offset cell) { return colours[cell]; })));
  Jagged<GlobalId> cells;
  for (const auto corners :
       route.send([&](Offset k) { return static_cast<std::uint8_t>(file.cells[order[k]].size()); })) {
    cells.offsets.push_back(cells.offsets.back() + corners);
  }

  Buffer<GlobalId> tags;
  tags.reserve(file.cells.values.size());
  Segments outgoing = route.outgoing();
  for (Segment& segment : outgoing) {
    const Offset first = std::ssize(tags);
    for (const Offset k : route.order().subspan(segment.offset, segment.count)) {
      tags.append_range(file.cells[order[k]] |
                        std::views::transform([&](LocalId node) { return file.tags.ids()[node]; }));
    }
    segment = {.rank = segment.rank, .offset = first, .count = std::ssize(tags) - first};
  }
  cells.values = transfer<GlobalId>(comm, tags, outgoing, discover_senders(comm, outgoing));
  return cells;
}

/// `from_root` takes values from the file's nodes to the mesh's.
void deal_groups(const StarForest& from_root, const GmshContents& file, Mesh& mesh) {
  const Communicator& comm = from_root.comm();
  std::vector<std::array<int, 2>> keys;
  std::string names;
  for (const auto& [key, each] : file.groups) {
    keys.push_back({key.first, key.second});
    names += each.name + '\n';
  }
  keys = broadcast(comm, keys);
  names = broadcast(comm, names);
  for (const auto [key, name] : std::views::zip(keys, names | std::views::split('\n'))) {
    mesh.groups.push_back({.dimension = key[0], .number = key[1], .name = std::string(std::from_range, name)});
  }

  /// That a node is in a group, or with a digest, that an element at that node is.
  struct Membership {
    int group;
    std::optional<std::uint64_t> element;
  };
  const auto memberships = group<Membership>(std::ssize(file.points), [&](const auto& emit) {
    std::vector<int> latest(file.points.size(), absent);
    for (int index = 0; const GmshContents::Group& each : file.groups | std::views::values) {
      for (const LocalId node : each.nodes) {
        if (std::exchange(latest[node], index) != index) {
          emit(node, {.group = index, .element = {}});
        }
      }
      for (const auto& [node, digest] : each.elements) {
        emit(node, {.group = index, .element = digest});
      }
      ++index;
    }
  });
  const Jagged<Membership> mine = from_root.broadcast_jagged(memberships, mesh.cells.partition().local_size());
  for (LocalId node = 0; node < mine.size(); ++node) {
    for (const auto& [index, element] : mine[node]) {
      element ? mesh.groups[index].elements.push_back(*element) : mesh.groups[index].nodes.push_back(node);
    }
  }
}

}  // namespace

Mesh read_gmsh(const Communicator& comm, const std::filesystem::path& path) {
  const Phase phase("read mesh");
  const GmshContents file = parse_on_root(comm, path);
  Mesh mesh{.dimension = broadcast(comm, file.dimension),
            .cells = number_dofs(comm, deal_cells(comm, file)),
            .points = {},
            .has_periodic_section = broadcast(comm, file.has_periodic_section)};

  Buffer<Leaf> leaves(mesh.cells.partition().local_size());
  for (LocalId node = 0; node < std::ssize(leaves); ++node) {
    leaves[node] = {.position = node, .owner = 0, .root = mesh.cells.key(node).numbers().front()};
  }
  const StarForest from_root(comm, [&](GlobalId tag) { return file.tags.finder().find(tag); }, leaves);
  mesh.points.resize(leaves.size());
  from_root.broadcast(file.points, mesh.points);
  deal_groups(from_root, file, mesh);
  return mesh;
}

}  // namespace partita
