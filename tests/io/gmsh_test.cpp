#include "support/testing.hpp"

#include <partita/io/gmsh.hpp>
#include <partita/io/vtk.hpp>

namespace partita::test {
namespace {

/// A square and a triangle. Version 2.2 lists the triangle once for each of its two groups.
constexpr std::string_view names =
    "$PhysicalNames\n3\n1 7 \"left side\"\n2 7 \"all\"\n2 8 \"tip\"\n$EndPhysicalNames\n";
const std::string version_2 = compose(
    "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n{}$Nodes\n5\n10 0 0 0\n20 1 0 0\n30 1 1 0\n40 0 1 0\n50 2 0.5 0\n$EndNodes\n"
    "$Elements\n4\n1 1 2 7 1 10 40\n2 3 2 7 1 10 20 30 40\n3 2 2 7 2 20 50 30\n4 2 2 8 2 20 50 30\n$EndElements\n",
    names);
const std::string version_4 =
    compose("$MeshFormat\n4.1 0 8\n$EndMeshFormat\n{}$Entities\n0 1 2 0\n1 0 0 0 0 1 0 1 7 0\n1 0 0 0 1 1 0 1 7 0\n2 1 "
            "0 0 2 1 0 2 7 8 0\n$EndEntities\n"
            "$Nodes\n1 5 10 50\n2 1 0 5\n10\n20\n30\n40\n50\n0 0 0\n1 0 0\n1 1 0\n0 1 0\n2 0.5 0\n$EndNodes\n"
            "$Elements\n3 3 1 3\n1 1 1 1\n1 10 40\n2 1 3 1\n2 10 20 30 40\n2 2 2 1\n3 20 50 30\n$EndElements\n",
            names);

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  return {std::from_range, text | std::views::split(from) | std::views::join_with(to)};
}

class GmshFiles : public testing::Test {
protected:
  Mesh read(std::string_view contents) const { return read_gmsh(world(), folder.write("m", contents)); }

  /// The sum of the group's node tags.
  static GlobalId tags_in(const Mesh& mesh, std::string_view group) {
    GlobalId sum = 0;
    for (const LocalId node : mesh.nodes_in(group)) {
      sum += node < mesh.cells.partition().own_size() ? mesh.cells.key(node).numbers().front() : 0;
    }
    return all_reduce(world(), sum, Op::sum);
  }

  ScratchFolder folder;
};

TEST_F(GmshFiles, BothVersionsGiveTheSameMeshHoweverTheyAreSaved) {
  for (const std::string& contents : {version_2, version_4, "\xEF\xBB\xBF" + replaced(version_4, "\n", " \r\n\r\n"),
                                      replaced(version_2, "\n", "\r"), version_2 + "$Other\n1 x\n$EndOther"}) {
    const Mesh mesh = read(contents);
    EXPECT_EQ(mesh.dimension, 2);
    EXPECT_EQ(all_reduce(world(), mesh.cells.cell_count(), Op::sum), 2);
    EXPECT_EQ(all_reduce(world(), boundary_of(mesh).facets.cell_count(), Op::sum), 5);
    EXPECT_EQ(sum(mesh.coordinates()), 6.5);
    EXPECT_THAT(
        (std::array{tags_in(mesh, "left side"), tags_in(mesh, "7"), tags_in(mesh, "tip"), tags_in(mesh, "all")}),
        ElementsAre(50, 50, 100, 150));
    EXPECT_THAT(message_of([&] { return mesh.nodes_in("8"); }), HasSubstr("7 \"left side\" (1D)"));
  }
}

TEST_F(GmshFiles, ABadFileGivesItsLineAndCause) {
  const auto refusal = [&](std::string_view from, std::string_view to) {
    return message_of([&] { return read(replaced(version_2, from, to)); });
  };
  EXPECT_THAT(refusal("2.2 0 8", "4 0 8"), HasSubstr("m:2: this is version 4"));
  EXPECT_THAT(refusal("2 3 2 7", "2 9 2 7"), HasSubstr("m:21: found second-order triangles"));
  EXPECT_THAT(refusal("10 40\n", "10 41\n"), HasSubstr("m:20: an element uses node 41"));
  EXPECT_THAT(refusal("2 0.5", "2 0,5"), HasSubstr("m:16: coordinate \"0,5\" is not a number"));
  EXPECT_THAT(refusal("50 2 ", "40 2 "), HasSubstr("node 40 is defined twice"));
  EXPECT_THAT(refusal("$Nodes\n5", "$Nodes\n5000000000"), HasSubstr("truncated"));
  for (std::size_t length = 0; length + 1 < version_4.size(); length += 7) {
    EXPECT_THAT(message_of([&] { return read(version_4.substr(0, length)); }), HasSubstr("m:")) << length;
  }
}

TEST_F(GmshFiles, VtkOutputHoldsEveryNodeOnceAndKeepsNamesAsText) {
  const Mesh mesh = read(version_4);
  const Vector x = mesh.coordinates();
  write_vtk(folder.path() / "a&b.pvtu", mesh, {{.name = "<\"x\">", .values = x}});
  EXPECT_THAT(contents_of(folder.path() / "a&b.pvtu"), HasSubstr("Source=\"a&#38;b_0.vtu\""));
  const std::string piece = contents_of(folder.path() / "a&b_0.vtu");
  EXPECT_THAT(piece, HasSubstr("NumberOfPoints=\"5\" NumberOfCells=\"2\""));
  EXPECT_THAT(piece, HasSubstr("Name=\"&#60;&#34;x&#34;&#62;\" NumberOfComponents=\"3\""));
  std::array<double, 15> values{};
  piece.copy(reinterpret_cast<char*>(values.data()), sizeof values, piece.find("\n_") + 2 + 8);
  EXPECT_EQ(std::ranges::fold_left(values, 0.0, std::plus{}), 6.5);
}

TEST_F(GmshFiles, GroupsHoldTheirOwnElementsAndNotAllBetweenTheirNodes) {
  const auto count = [](std::size_t mine) { return all_reduce(world(), static_cast<int>(mine), Op::sum); };
  for (const std::string& contents : {version_2, version_4}) {
    const Mesh mesh = read(contents);
    EXPECT_THAT((std::array{count(mesh.cells_in("all").size()), count(mesh.cells_in("8").size())}), ElementsAre(2, 1));
    EXPECT_THAT(message_of([&] { return boundary_of(mesh, "tip"); }), HasSubstr("no group \"tip\" in 1D"));
  }
  // The top and the bottom of the square. Its left side joins their nodes, but is not one of them.
  const Mesh mesh = read(replaced(version_2, "4\n1 1 2 7 1 10 40\n", "5\n1 1 2 7 1 10 20\n5 1 2 7 1 30 40\n"));
  const Boundary walls = boundary_of(mesh, "7");
  EXPECT_EQ(count(walls.cells.size()), 2);
  for (LocalId facet = 0; facet < walls.facets.cell_count(); ++facet) {
    EXPECT_EQ(mesh.points[walls.facets.nodes_of(facet)[0]][1], mesh.points[walls.facets.nodes_of(facet)[1]][1]);
    EXPECT_EQ(mesh.cells.nodes_of(walls.cells[facet]).size(), 4);
  }
}

TEST_F(GmshFiles, VtkOutputNamesQuadraticCellsAndRefusesUnknownOnes) {
  const auto write = [&](GlobalId nodes) {
    const Dofs cells = number_dofs(world(), std::vector(1, std::views::iota(rank() * nodes, (rank() + 1) * nodes)));
    write_vtk(folder.path() / "cells.vtu", {.dimension = 2, .cells = cells, .points = Buffer<Point>(nodes, Point{})});
    return contents_of(folder.path() / "cells.vtu");
  };
  EXPECT_THAT(write(6), testing::EndsWith(std::string(ranks(), 22) + "\n</AppendedData>\n</VTKFile>\n"));
  EXPECT_THAT(message_of([&] { return write(5); }), HasSubstr("has 5 nodes in 2 dimensions"));
}

}  // namespace
}  // namespace partita::test
