#include "program.hpp"

#include <partita/comm/binary_file.hpp>
#include <partita/comm/collectives.hpp>
#include <partita/gallery/box.hpp>
#include <partita/io/matrix_file.hpp>
#include <partita/io/matrix_market.hpp>
#include <partita/solvers/automatic.hpp>
#include <partita/vector/transfers.hpp>

namespace {

using namespace partita;

struct Arguments {
  std::string matrix;
  std::string gallery;
  GlobalId size = 0;
  std::string rhs;
  std::string method = "auto";
  std::string preconditioner = "auto";
  double relative_tolerance = 1e-8;
  double absolute_tolerance = 0;
  int max_iterations = SolveOptions{}.max_iterations;
  std::optional<int> block_size;
  std::string coordinates;
  std::string output;
  std::string history;
  bool info = false;
};

void describe(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->always_capture_default();
  auto* matrix =
      app.add_option("MATRIX", arguments.matrix, "A Matrix Market file, plain or .gz, or a PETSc binary file");
  auto* gallery = app.add_option("--gallery", arguments.gallery, "A model problem instead of a file")
                      ->transform(CLI::IsMember({"poisson", "elasticity", "convection"}, CLI::ignore_case))
                      ->excludes(matrix);
  gallery->needs(
      app.add_option("--size", arguments.size, "The model problem has this many nodes cubed")->needs(gallery));
  app.add_option("--rhs", arguments.rhs, "The right side; by default the matrix times a vector of ones");
  const auto auto_or = [](const auto& names) {
    std::vector<std::string> choices{"auto"};
    choices.append_range(names | std::views::transform([](std::string_view name) { return std::string(name); }));
    return CLI::IsMember(choices, CLI::ignore_case);
  };
  app.add_option("--method", arguments.method, "The Krylov method")
      ->transform(auto_or(methods | std::views::transform(&Method::name)));
  app.add_option("--pc", arguments.preconditioner, "The preconditioner")->transform(auto_or(preconditioner_names));
  app.add_option("--rtol", arguments.relative_tolerance, "Stop at |b - A x| <= max(rtol |b|, atol)");
  app.add_option("--atol", arguments.absolute_tolerance, "The absolute tolerance");
  app.add_option("--max-iterations", arguments.max_iterations, "The iteration limit");
  app.add_option("--block-size", arguments.block_size, "Unknowns per node of the file's matrix")->excludes(gallery);
  app.add_option("--coordinates", arguments.coordinates, "An array with a row per node, for multigrid on elasticity")
      ->excludes(gallery);
  app.add_option("--output", arguments.output, "Write the solution as a Matrix Market array");
  app.add_option("--history", arguments.history, "Write each iteration's residual as CSV");
  app.add_flag("--info", arguments.info, "Describe the matrix, and do not solve");
  app.footer("Exit status: 0 done, 1 not converged, 2 bad input.");
}

/// The array's rows as a block vector.
PartitionedVector<double> read_coordinates(const Communicator& world, const std::string& path) {
  const PartitionedSparseMatrix<double> table = MatrixFile(world, path).read<double>();
  const GlobalId dimension = table.columns().global_size();
  if (dimension < 1 || dimension > 3) {
    throw Error("{}: coordinates need one row per node and 1 to 3 columns, not {}", path, dimension);
  }
  std::vector<double> own(table.rows().own_size() * dimension);
  for (const auto& [row, column, value] : table.own_triplets()) {
    own[table.rows().to_local(row) * dimension + column] = value;
  }
  return {table.rows().with_block_size(static_cast<int>(dimension)), own};
}

template <Scalar T> struct Problem {
  PartitionedSparseMatrix<T> matrix;
  std::vector<PartitionedVector<T>> modes{};
};

template <Scalar T> Problem<T> from_gallery(const Communicator& world, const Arguments& arguments) {
  const gallery::Box box{.nodes = arguments.size};
  const auto build = arguments.gallery == "poisson"      ? gallery::poisson
                     : arguments.gallery == "convection" ? gallery::convection
                                                         : gallery::elasticity;
  const auto matrix = [&] {
    if constexpr (is_complex<T>) {
      return converted<T>(build(world, box));
    } else {
      return build(world, box);
    }
  };
  return {.matrix = matrix(),
          .modes = build == gallery::elasticity ? rigid_body_modes<T>(gallery::coordinates(world, box))
                                                : std::vector<PartitionedVector<T>>()};
}

template <Scalar T> Problem<T> from_files(const Communicator& world, const Arguments& arguments) {
  const MatrixFile file(world, arguments.matrix);
  if (arguments.coordinates.empty()) {
    return {.matrix = file.read<T>(arguments.block_size.value_or(1))};
  }
  const PartitionedVector<double> coordinates = read_coordinates(world, arguments.coordinates);
  const Partition& nodes = coordinates.partition();
  Problem<T> problem{.matrix = file.read<T>(arguments.block_size.value_or(nodes.block_size())),
                     .modes = rigid_body_modes<T>(coordinates)};
  const Partition& rows = problem.matrix.rows();
  if (rows.global_size() != nodes.global_size() || rows.block_size() != nodes.block_size()) {
    throw Error("{}: {} nodes in {} dimensions do not fit a matrix of {} rows in blocks of {}", arguments.coordinates,
                nodes.nodes().global_size(), nodes.block_size(), rows.global_size(), rows.block_size());
  }
  return problem;
}

template <Scalar T>
PartitionedVector<T> right_side(const PartitionedSparseMatrix<T>& a, const Arguments& arguments,
                                const std::optional<VectorFile>& file) {
  PartitionedVector<T> b(a.rows());
  if (!file) {
    PartitionedVector<T> ones(a.rows());
    ones.fill(T{1});
    a.apply(ones, b);
    return b;
  }
  const PartitionedVector<T> given = file->read<T>();
  if (given.partition().global_size() != a.rows().global_size()) {
    throw Error("{}: the right side has {} entries, but the matrix has {} rows", arguments.rhs,
                given.partition().global_size(), a.rows().global_size());
  }
  return redistributed(given, a.rows());
}

void write_history(const Communicator& world, const std::string& path, const SolveResult& result) {
  std::string text = "iteration,residual\n";
  for (const auto [iteration, residual] : std::views::enumerate(result.history)) {
    text += compose("{},{}\n", iteration, residual);
  }
  OutputFile file(world, path);
  file.append_once(text);
  file.commit();
}

std::string advice(const SolveResult& result) {
  constexpr auto singular = "the matrix may be singular, and the system without a solution";
  switch (result.reason) {
    case Reason::converged: break;
    case Reason::iteration_limit:
      return "raise --max-iterations, or try a stronger --pc such as amg, schwarz or direct";
    case Reason::attainable_accuracy:
      return !result.is_at_rounding()
                 ? singular
                 : compose("rounding forbids this tolerance (the backward error is at most {:.1e}); raise --rtol",
                           result.backward_error.value_or(1));
    case Reason::indefinite: return "this method needs a definite matrix or preconditioner; try --method gmres";
    case Reason::breakdown:
    case Reason::stagnated: return compose("{}; if not, try --method gmres with --pc schwarz or direct", singular);
    case Reason::incompatible: return singular;
    case Reason::not_finite: return "look for inf or nan in the matrix and the right side";
  }
  return {};
}

template <Scalar T>
Preferences<T> preferences_of(const Communicator& world, const Arguments& arguments,
                              std::span<const PartitionedVector<T>> modes) {
  Preferences<T> preferences{.modes = modes, .explain = [&](std::string_view choice) {
                               program::remark(world, compose("auto chose {}", choice));
                             }};
  if (const auto* found = std::ranges::find(methods, arguments.method, &Method::name); found != methods.end()) {
    preferences.method = *found;
  }
  if (const auto* found = std::ranges::find(preconditioner_names, arguments.preconditioner);
      found != preconditioner_names.end()) {
    preferences.preconditioner = static_cast<Preconditioner>(found - preconditioner_names.begin());
  }
  return preferences;
}

template <Scalar T>
program::Outcome solve_as(const Communicator& world, const Arguments& arguments, const std::optional<VectorFile>& rhs) {
  program::Stopwatch stopwatch(world);
  program::show_status(world, arguments.gallery.empty() ? "reading the matrix" : "assembling");
  const auto [a, modes] =
      arguments.gallery.empty() ? from_files<T>(world, arguments) : from_gallery<T>(world, arguments);
  const double read_seconds = stopwatch.lap();
  program::Json report{{"rows", a.rows().global_size()},
                       {"cols", a.columns().global_size()},
                       {"entries", a.entry_count()},
                       {"frobenius_norm", program::number(a.frobenius_norm())},
                       {"ranks", world.size()}};
  if (arguments.info) {
    return {.report = report};
  }
  if (a.rows().global_size() != a.columns().global_size()) {
    throw Error("{}: the matrix is {} by {}; only a square one can be solved", arguments.matrix, a.rows().global_size(),
                a.columns().global_size());
  }

  report["format"] = a.format();
  const PartitionedVector<T> b = right_side(a, arguments, rhs);
  PartitionedVector<T> x(a.rows());
  const double tuning_seconds = stopwatch.lap();

  program::show_status(world, "setting up");
  const AutomaticResult outcome = solve(a, b, x,
                                        {.relative_tolerance = arguments.relative_tolerance,
                                         .absolute_tolerance = arguments.absolute_tolerance,
                                         .max_iterations = arguments.max_iterations,
                                         .monitor = program::progress(world)},
                                        preferences_of<T>(world, arguments, modes));
  const SolveResult& result = outcome.solve;
  const double setup_seconds = all_reduce(world, outcome.setup_seconds, Op::max);
  report.update({{"method", outcome.method.name},
                 {"preconditioner", to_string(outcome.preconditioner)},
                 {"converged", result.converged()},
                 {"reason", to_string(result.reason)},
                 {"iterations", result.iterations},
                 {"relative_residual", program::number(result.relative_residual)},
                 {"seconds",
                  {{"read", read_seconds},
                   {"setup", tuning_seconds + setup_seconds},
                   {"solve", stopwatch.lap() - setup_seconds}}}});
  if (!arguments.output.empty()) {
    write_matrix_market(arguments.output, x);
  }
  if (!arguments.history.empty()) {
    write_history(world, arguments.history, result);
  }
  if (!result.converged()) {
    program::remark(world, compose("not converged ({}): {}", to_string(result.reason), advice(result)));
  }
  return {.report = report, .status = result.converged() ? 0 : 1};
}

program::Outcome work(const Communicator& world, const Arguments& arguments) {
  if (arguments.matrix.empty() && arguments.gallery.empty()) {
    throw Error("give a matrix file, or --gallery with --size\nRun partita-solve --help for the options.");
  }
  program::check_outputs(world, {arguments.output, arguments.history},
                         {arguments.matrix, arguments.rhs, arguments.coordinates});
  const auto rhs = arguments.rhs.empty() ? std::nullopt : std::optional(program::open_vector(world, arguments.rhs));
  const bool has_complex_matrix = !arguments.matrix.empty() && MatrixFile(world, arguments.matrix).is_complex();
  return has_complex_matrix || (rhs && rhs->is_complex()) ? solve_as<std::complex<double>>(world, arguments, rhs)
                                                          : solve_as<double>(world, arguments, rhs);
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Solves a sparse linear system, on any number of MPI ranks.", "partita-solve");
  Arguments arguments;
  describe(app, arguments);
  program::offer_reproducible(app);
  return program::run(app, argc, argv, [&](const Communicator& world) { return work(world, arguments); });
}
