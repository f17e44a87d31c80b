#include <partita/io/vtk.hpp>

#include <partita/comm/agree.hpp>
#include <partita/comm/binary_file.hpp>
#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

namespace partita {
namespace {

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::iscntrl(static_cast<unsigned char>(c)) != 0) {
      throw Error("XML cannot hold the control character in {:?}", text);
    }
    result += std::string_view("&<>\"'").contains(c) ? compose("&#{};", int{c}) : std::string(1, c);
  }
  return result;
}

/// This rank's share of one of the file's arrays.
struct DataArray {
  template <class T>
  DataArray(std::string_view where, std::string_view name, int components, const Buffer<T>& values)
      : section(where), attributes(compose(R"(type="{}{}" Name="{}" NumberOfComponents="{}")",
                                           std::floating_point<T> ? "Float"
                                           : std::is_signed_v<T>  ? "Int"
                                                                  : "UInt",
                                           8 * sizeof(T), escaped(name), components)),
        bytes(std::from_range, std::as_bytes(std::span(values))) {}

  std::string_view section;
  std::string attributes;
  Buffer<std::byte> bytes;
};

std::uint8_t cell_type(int dimension, std::size_t nodes) {
  struct Shape {
    int dimension;
    std::size_t nodes;
    std::uint8_t vtk_type;
  };
  // In pairs of a linear cell, and the same with a node on each edge.
  constexpr std::array<Shape, 10> shapes{{{1, 2, 3},
                                          {1, 3, 21},
                                          {2, 3, 5},
                                          {2, 6, 22},
                                          {2, 4, 9},
                                          {2, 8, 23},
                                          {3, 4, 10},
                                          {3, 10, 24},
                                          {3, 8, 12},
                                          {3, 20, 25}}};
  for (const Shape& shape : shapes) {
    if (shape.dimension == dimension && shape.nodes == nodes) {
      return shape.vtk_type;
    }
  }
  throw LocalError("no linear or quadratic cell has {} nodes in {} dimensions", nodes, dimension);
}

DataArray array_of(const NodalField& field, const Partition& nodes) {
  const PartitionedVector<double>& vector = field.values;
  require_same_own_ids(nodes, "the mesh's nodes", vector.partition().nodes(), field.name);
  const int components = vector.partition().block_size();
  Buffer<double> values;
  for (const auto node : vector.own_values() | std::views::chunk(components)) {
    values.append_range(node);
    values.resize(values.size() + (components == 2 ? 1 : 0), 0);
  }
  return {"PointData", field.name, components == 2 ? 3 : components, values};
}

std::vector<DataArray> arrays_of(const Mesh& mesh, const std::vector<NodalField>& fields) {
  const Partition nodes = mesh.cells.partition().nodes();
  const IdMap ids = nodes.map(Memory::host);
  const std::span<const Offset> offsets = mesh.cells.offsets().host.span().first(mesh.cells.own_cell_count() + 1);
  const Offset before = exclusive_sum(nodes.comm(), offsets.back());
  Buffer<GlobalId> corners;
  Buffer<Offset> ends;
  Buffer<std::uint8_t> types;
  agree(nodes.comm(), [&] {
    if (std::ssize(mesh.points) != nodes.local_size()) {
      throw LocalError("the mesh has {} points for {} local nodes", mesh.points.size(), nodes.local_size());
    }
    for (LocalId cell = 0; cell < mesh.cells.own_cell_count(); ++cell) {
      corners.append_range(mesh.cells.nodes_of(cell) |
                           std::views::transform([&](LocalId node) { return ids.global_node(node); }));
      ends.push_back(before + offsets[cell + 1]);
      types.push_back(cell_type(mesh.dimension, mesh.cells.nodes_of(cell).size()));
    }
  });
  std::vector<DataArray> arrays;
  for (const NodalField& field : fields) {
    arrays.push_back(array_of(field, nodes));
  }
  arrays.emplace_back("CellData", "rank", 1, Buffer<std::int32_t>(types.size(), nodes.comm().rank()));
  arrays.emplace_back(
      "Points", "points", 3,
      Buffer<double>(std::from_range, mesh.points | std::views::take(nodes.own_size()) | std::views::join));
  arrays.emplace_back("Cells", "connectivity", 1, corners);
  arrays.emplace_back("Cells", "offsets", 1, ends);
  arrays.emplace_back("Cells", "types", 1, types);
  return arrays;
}

std::string opening(std::string_view type) {
  return compose(
      R"(<?xml version="1.0"?>{2}<VTKFile type="{0}" version="1.0" byte_order="{1}Endian" header_type="UInt64">{2}<{0}>{2})",
      type, std::endian::native == std::endian::little ? "Little" : "Big", '\n');
}

/// The arrays' elements within those of their sections. `describe` gives an array's last attributes.
std::string sections(std::span<const DataArray> arrays, std::string_view prefix, const auto& describe) {
  std::string text;
  for (const auto section :
       arrays | std::views::chunk_by([](const DataArray& a, const DataArray& b) { return a.section == b.section; })) {
    text += compose("<{}{}>\n", prefix, section.front().section);
    for (const DataArray& array : section) {
      text += compose("<{}DataArray {}{}/>\n", prefix, array.attributes, describe(array));
    }
    text += compose("</{}{}>\n", prefix, section.front().section);
  }
  return text;
}

void write_piece(OutputFile& file, const Mesh& mesh, std::span<const DataArray> arrays) {
  const Communicator& comm = mesh.cells.partition().comm();
  std::vector<Offset> sizes;
  Offset position = 0;
  const std::string elements = sections(arrays, "", [&](const DataArray& array) {
    sizes.push_back(all_reduce(comm, std::ssize(array.bytes), Op::sum));
    return compose(R"( format="appended" offset="{}")",
                   std::exchange(position, position + Offset{sizeof(Offset)} + sizes.back()));
  });
  file.append_once(compose("{}<Piece NumberOfPoints=\"{}\" "
                           "NumberOfCells=\"{}\">\n{}</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_",
                           opening("UnstructuredGrid"), mesh.cells.partition().nodes().global_size(),
                           all_reduce(comm, Offset{mesh.cells.own_cell_count()}, Op::sum), elements));
  for (const auto [array, size] : std::views::zip(arrays, sizes)) {
    file.append_once({reinterpret_cast<const char*>(&size), sizeof size});
    file.append(array.bytes);
  }
  file.append_once("\n</AppendedData>\n</VTKFile>\n");
  file.commit();
}

}  // namespace

void require_vtk_name(const std::filesystem::path& path) {
  if (path.extension() != ".vtu" && path.extension() != ".pvtu") {
    throw Error("{}: the name of a VTK file must end in .pvtu or .vtu", path.string());
  }
}

void write_vtk(const std::filesystem::path& path, const Mesh& mesh, const std::vector<NodalField>& fields) {
  const Phase phase("write");
  const Communicator& comm = mesh.cells.partition().comm();
  require_vtk_name(path);
  const std::vector<DataArray> arrays = arrays_of(mesh, fields);
  OutputFile file(comm, path);
  if (path.extension() == ".vtu") {
    write_piece(file, mesh, arrays);
    return;
  }
  const std::string piece_name = path.stem().string() + "_0.vtu";
  file.append_once(
      compose("{}{}<Piece Source=\"{}\"/>\n</PUnstructuredGrid>\n</VTKFile>\n", opening("PUnstructuredGrid"),
              sections(std::span(arrays).first(arrays.size() - 3), "P", [](const DataArray&) { return ""; }),
              escaped(piece_name)));
  OutputFile piece(comm, path.parent_path() / piece_name);
  write_piece(piece, mesh, arrays);
  file.commit();
}

}  // namespace partita
