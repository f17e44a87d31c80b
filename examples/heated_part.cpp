// A part of two materials that warms up: heat flows in through one group of its boundary, and another stays cold.
//
//   gmsh -2 examples/bracket.geo -o bracket.msh
//   example_heated_part bracket.msh
//
// takes implicit Euler steps on linear triangles, and writes heat-0.vtu, heat-1.vtu, ..., which ParaView opens as one
// series.
#include <partita/partita.hpp>

#include <Eigen/LU>

#include <print>

namespace {

using namespace partita;
using Vector = PartitionedVector<double>;

Eigen::Vector2d position(const Mesh& mesh, LocalId node) { return Eigen::Vector2d::Map(mesh.points[node].data()); }

/// A triangle's area, and the gradients of its shape functions as rows.
std::pair<double, Eigen::Matrix<double, 3, 2>> shape_of(const Mesh& mesh, LocalId cell) {
  Eigen::Matrix3d corners;
  for (int k = 0; k < 3; ++k) {
    corners.col(k) << position(mesh, mesh.cells.nodes_of(cell)[k]), 1;
  }
  return {std::abs(corners.determinant()) / 2, corners.inverse().leftCols<2>()};
}

void simulate(const Communicator& world, const std::filesystem::path& path) {
  const Mesh mesh = read_gmsh(world, path);
  if (all_reduce(world, std::ssize(mesh.cells.nodes().host) != 3 * Offset{mesh.cells.cell_count()}, Op::max)) {
    throw Error("{}: this example takes triangles only", path.string());
  }

  std::vector<double> conductivity(mesh.cells.cell_count(), 1);
  for (const LocalId cell : mesh.cells_in("insert")) {
    conductivity[cell] = 4;
  }

  const Boundary heated = boundary_of(mesh, "heated");
  const Vector inflow = ElementAssembler<double>(heated.facets).assemble_vector([&](LocalId facet, auto& fe) {
    const auto ends = heated.facets.nodes_of(facet);
    fe.setConstant((position(mesh, ends[1]) - position(mesh, ends[0])).norm() / 2);
  });

  constexpr double time_step = 10;
  auto [a, capacity] =
      ElementAssembler<double>(mesh.cells, Mirror::symmetric).assemble([&](LocalId cell, auto& ke, auto& fe) {
        const auto [area, gradients] = shape_of(mesh, cell);
        fe.setConstant(area / 3 / time_step);
        ke = conductivity[cell] * area * gradients.lazyProduct(gradients.transpose());
        ke.diagonal() += fe;
      });
  Dirichlet<double> cold(mesh.cells.partition(), mesh.nodes_in("wall"));
  cold.apply(a);
  const Amg amg(a);

  Vector u(mesh.cells.partition());
  Vector b = u;
  for (int step = 0; step < 10; ++step) {
    multiply_pointwise(capacity, u, b);
    axpy(1, inflow, b);
    cold.apply(b);
    if (const SolveResult result = cg(a, b, u, amg); !result.converged()) {
      throw Error("step {} failed: {}", step, to_string(result.reason));
    }
    write_vtk(std::format("heat-{}.vtu", step), mesh, {{.name = "temperature", .values = u}});
  }
  const double peak = max(u);
  if (world.is_root()) {
    std::println("the peak is {:.4f}", peak);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [&](const Communicator& world) {
    if (argc != 2) {
      throw Error("usage: example_heated_part MESH");
    }
    simulate(world, argv[1]);
  });
}
