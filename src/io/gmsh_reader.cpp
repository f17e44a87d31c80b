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

/// This rank's cells, as node tags.
Jagged<GlobalId> deal_cells(const Communicator& comm, const GmshContents& file) {
  Buffer<double> centres(3 * file.cells.size(), 0);
  for (Offset cell = 0; cell < file.cells.size(); ++cell) {
    for (const LocalId node : file.cells[cell]) {
      for (int axis = 0; axis < 3; ++axis) {
        centres[3 * cell + axis] += file.points[node].at(axis) / static_cast<double>(file.cells[cell].size());
      }
    }
  }
  const Route route(comm, bisect_coordinates(comm, centres, 3));
  Jagged<GlobalId> cells;
  for (const auto corners :
       route.send([&](Offset cell) { return static_cast<std::uint8_t>(file.cells[cell].size()); })) {
    cells.offsets.push_back(cells.offsets.back() + corners);
  }

  Buffer<GlobalId> tags;
  tags.reserve(file.cells.values.size());
  Segments outgoing = route.outgoing();
  for (Segment& segment : outgoing) {
    const Offset first = std::ssize(tags);
    for (const Offset cell : route.order().subspan(segment.offset, segment.count)) {
      tags.append_range(file.cells[cell] | std::views::transform([&](LocalId node) { return file.tags.ids()[node]; }));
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
    mesh.groups.push_back(
        {.dimension = key[0], .number = key[1], .name = std::string(std::from_range, name), .nodes = {}});
  }

  const auto memberships = group<int>(std::ssize(file.points), [&](const auto& emit) {
    std::vector<int> latest(file.points.size(), absent);
    for (int index = 0; const GmshContents::Group& each : file.groups | std::views::values) {
      for (const LocalId node : each.nodes) {
        if (std::exchange(latest[node], index) != index) {
          emit(node, index);
        }
      }
      ++index;
    }
  });
  const Jagged<int> mine = from_root.broadcast_jagged(memberships, mesh.cells.partition().local_size());
  for (LocalId node = 0; node < mine.size(); ++node) {
    for (const int index : mine[node]) {
      mesh.groups[index].nodes.push_back(node);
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
