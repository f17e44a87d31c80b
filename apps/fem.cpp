#include "fem/simulation.hpp"
#include "program.hpp"

#include <partita/distance/distance.hpp>
#include <partita/distance/minkowski.hpp>
#include <partita/gallery/box.hpp>
#include <partita/io/gmsh.hpp>
#include <partita/io/vtk.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/solvers/multigrid/amg.hpp>

namespace {

using namespace partita;

struct Arguments {
  std::string mesh;
  std::optional<GlobalId> box;
  std::string problem = "poisson";
  std::vector<std::string> fixed;
  std::string verify;
  double young = 1;
  double poisson_ratio = 0.3;
  std::vector<double> force;
  std::string output;
};

void describe(CLI::App& app, Arguments& arguments) {
  auto* mesh = app.add_option("MESH", arguments.mesh, "A Gmsh file of version 2.2 or 4.1");
  app.add_option("--box", arguments.box, "Instead, the unit cube in this many hexahedra cubed; its sides are x0 to z1")
      ->check(CLI::Range(1, 1'000'000))
      ->excludes(mesh);
  app.add_option("--problem", arguments.problem, "Poisson with a unit source, or linear elasticity")
      ->transform(CLI::IsMember({"poisson", "elasticity"}, CLI::ignore_case))
      ->capture_default_str();
  app.add_option("--fixed", arguments.fixed,
                 "A group to fix, by name or number; may repeat. By default the whole boundary")
      ->allow_extra_args(false);
  auto* verify = app.add_option("--verify", arguments.verify, "Impose a known solution, and report the error")
                     ->transform(CLI::IsMember({"linear", "smooth"}, CLI::ignore_case));
  app.add_option("--young", arguments.young, "Young's modulus")->capture_default_str();
  app.add_option("--poisson-ratio", arguments.poisson_ratio, "Poisson's ratio")->capture_default_str();
  app.add_option("--force", arguments.force, "The body force, as X,Y or X,Y,Z. By default -1 along the last axis")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->excludes(verify);
  app.add_option("--output", arguments.output, "Write the mesh and the solution for ParaView, as .pvtu or .vtu");
  app.footer("Exit status: 0 done, 1 not converged, 2 bad input.");
}

/// The lowest corner of a mesh's bounding box, and its sides.
std::pair<Eigen::Vector3d, Eigen::Vector3d> bounds_of(const Mesh& mesh) {
  Eigen::AlignedBox3d box;
  for (const Point& point : mesh.points) {
    box.extend(Eigen::Vector3d::Map(point.data()));
  }
  all_reduce(mesh.cells.partition().comm(), std::span(box.min().data(), 3), Op::min);
  all_reduce(mesh.cells.partition().comm(), std::span(box.max().data(), 3), Op::max);
  return {box.min(), box.sizes()};
}

template <class Law>
program::Outcome simulate(const Mesh& mesh, const Law& law, const Eigen::Vector<double, Law::components>& source,
                          const Arguments& arguments, program::Stopwatch& stopwatch) {
  const Communicator& world = mesh.cells.partition().comm();
  const auto [origin, sides] = bounds_of(mesh);
  if (mesh.dimension == 2 && sides.z() > 1e-9 * sides.norm()) {
    throw Error("{}: a mesh without volume cells must lie in a plane of constant z; to mesh a volume, use gmsh -3",
                arguments.mesh);
  }
  std::optional<fem::KnownSolution<Law>> known;
  if (!arguments.verify.empty()) {
    known.emplace(law, arguments.verify == "linear", origin.head<Law::dimension>(), sides.maxCoeff());
  }
  const fem::Simulation<Law> simulation(mesh, law, source, known);
  program::Json seconds{{"read", stopwatch.lap()}};

  const auto [a, b] = simulation.assemble(arguments.fixed);
  if (!std::isfinite(a.frobenius_norm())) {
    throw Error("{}: a cell has no {}", arguments.mesh, mesh.dimension == 2 ? "area" : "volume");
  }
  seconds["assemble"] = stopwatch.lap();
  const Amg<double> amg = Law::components == 1 ? Amg<double>(a) : Amg<double>(a, rigid_body_modes(mesh.coordinates()));
  seconds["setup"] = stopwatch.lap();
  fem::Vector u(a.rows());
  const SolveResult result =
      cg(a, b, u, amg, {.relative_tolerance = known ? 1e-10 : 1e-8, .monitor = program::progress(world)});
  seconds["solve"] = stopwatch.lap();

  program::Json report{{"nodes", mesh.cells.partition().global_size()},
                       {"cells", all_reduce(world, Offset{mesh.cells.own_cell_count()}, Op::sum)},
                       {"measure", simulation.measure()},
                       {"dofs", a.rows().global_size()},
                       {"ranks", world.size()},
                       {"converged", result.converged()},
                       {"iterations", result.iterations},
                       {"seconds", seconds}};
  if (known) {
    const fem::Vector exact = simulation.exact();
    report["max_error"] = program::number(distance(Chebyshev{}, u, exact) / norm_inf(exact));
    report["l2_error"] = program::number(simulation.l2_error(u));
  }
  if (mesh.has_periodic_section) {
    report["note"] = "the mesh's $Periodic section is not applied";
  }
  if (!arguments.output.empty()) {
    write_vtk(arguments.output, mesh, {{.name = Law::components == 1 ? "u" : "displacement", .values = u}});
  }
  if (!result.converged()) {
    program::remark(world, compose("not converged ({}): check that every part of the mesh is fixed at enough nodes",
                                   to_string(result.reason)));
  }
  return {.report = report, .status = result.converged() ? 0 : 1};
}

template <int D>
program::Outcome simulate(const Mesh& mesh, const Arguments& arguments, program::Stopwatch& stopwatch) {
  if (arguments.problem == "poisson") {
    return simulate(mesh, fem::Diffusion<D>{}, Eigen::Vector<double, 1>(1.0), arguments, stopwatch);
  }
  if (!arguments.force.empty() && arguments.force.size() != D) {
    throw Error("--force has {} components, but the mesh has {} dimensions", arguments.force.size(), D);
  }
  const fem::Position<D> force = arguments.force.empty() ? fem::Position<D>(-fem::Position<D>::Unit(D - 1))
                                                         : fem::Position<D>(arguments.force.data());
  return simulate(mesh, fem::Elasticity<D>(arguments.young, arguments.poisson_ratio), force, arguments, stopwatch);
}

program::Outcome work(const Communicator& world, const CLI::App& app, const Arguments& arguments) {
  if (arguments.mesh.empty() && !arguments.box) {
    throw Error("give a mesh file, or --box\nRun partita-fem --help for the options.");
  }
  if (arguments.problem == "poisson" &&
      app.count("--young") + app.count("--poisson-ratio") + app.count("--force") > 0) {
    throw Error("--young, --poisson-ratio and --force need --problem elasticity");
  }
  if (!std::isfinite(arguments.young) || !(arguments.young > 0) || !(std::abs(arguments.poisson_ratio + 0.25) < 0.75)) {
    throw Error("--young must be positive, and --poisson-ratio between -1 and 0.5");
  }
  if (!std::ranges::all_of(arguments.force, [](double component) { return std::isfinite(component); })) {
    throw Error("--force must be finite");
  }
  if (!arguments.output.empty()) {
    require_vtk_name(arguments.output);
  }
  program::check_outputs(world, {arguments.output}, {arguments.mesh});

  program::Stopwatch stopwatch(world);
  program::show_status(world, "reading the mesh");
  const Mesh mesh =
      arguments.box ? gallery::mesh(world, {.nodes = *arguments.box + 1}) : read_gmsh(world, arguments.mesh);
  if (mesh.dimension == 1) {
    throw Error("{}: the mesh has only lines; give its surfaces or volumes a physical group, so that Gmsh saves them",
                arguments.mesh);
  }
  program::show_status(world, "assembling");
  return mesh.dimension == 2 ? simulate<2>(mesh, arguments, stopwatch) : simulate<3>(mesh, arguments, stopwatch);
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Solves Poisson's equation or linear elasticity on a mesh, on any number of MPI ranks.", "partita-fem");
  Arguments arguments;
  describe(app, arguments);
  return program::run(app, argc, argv, [&](const Communicator& world) { return work(world, app, arguments); });
}
