#include "program.hpp"

#include <partita/comm/binary_file.hpp>
#include <partita/gallery/poisson.hpp>
#include <partita/io/matrix_market.hpp>
#include <partita/solvers/cg.hpp>
#include <partita/solvers/jacobi.hpp>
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
  int block_size = 1;
  std::string output;
  std::string history;
  bool info = false;
};

void describe(CLI::App& app, Arguments& arguments) {
  app.option_defaults()->always_capture_default();
  auto* matrix = app.add_option("MATRIX", arguments.matrix, "A Matrix Market file, plain or .gz");
  auto* gallery = app.add_option("--gallery", arguments.gallery, "A model problem instead of a file")
                      ->transform(CLI::IsMember({"poisson"}, CLI::ignore_case))
                      ->excludes(matrix);
  gallery->needs(
      app.add_option("--size", arguments.size, "The model problem has this many nodes cubed")->needs(gallery));
  app.add_option("--rhs", arguments.rhs, "The right side; by default the matrix times a vector of ones");
  app.add_option("--method", arguments.method, "The Krylov method")
      ->transform(CLI::IsMember({"auto", "cg"}, CLI::ignore_case));
  app.add_option("--pc", arguments.preconditioner, "The preconditioner")
      ->transform(CLI::IsMember({"auto", "none", "jacobi"}, CLI::ignore_case));
  app.add_option("--rtol", arguments.relative_tolerance, "Stop at |b - A x| <= max(rtol |b|, atol)");
  app.add_option("--atol", arguments.absolute_tolerance, "The absolute tolerance");
  app.add_option("--max-iterations", arguments.max_iterations, "The iteration limit");
  app.add_option("--block-size", arguments.block_size, "Unknowns per node of the file's matrix")->excludes(gallery);
  app.add_option("--output", arguments.output, "Write the solution as a Matrix Market array");
  app.add_option("--history", arguments.history, "Write each iteration's residual as CSV");
  app.add_flag("--info", arguments.info, "Describe the matrix, and do not solve");
  app.footer("Exit status: 0 done, 1 not converged, 2 bad input.");
}

/// Finds out before the solve whether the results can be written, and would overwrite no input.
void check_outputs(const Communicator& world, const Arguments& arguments) {
  const auto is_same_file = [](const std::string& a, const std::string& b) {
    std::error_code ignored;
    return !b.empty() && std::filesystem::weakly_canonical(std::filesystem::absolute(a), ignored) ==
                             std::filesystem::weakly_canonical(std::filesystem::absolute(b), ignored);
  };
  for (const std::string* path : {&arguments.output, &arguments.history}) {
    if (path->empty()) {
      continue;
    }
    const bool clashes =
        std::ranges::any_of(std::array{&arguments.matrix, &arguments.rhs, &arguments.output},
                            [&](const std::string* other) { return other != path && is_same_file(*path, *other); });
    raise_first(world, clashes ? std::optional(*path + ": this run already uses that file") : std::nullopt);
    const OutputFile trial(world, *path);
  }
}

template <Scalar T> PartitionedSparseMatrix<T> load_matrix(const Communicator& world, const Arguments& arguments) {
  if (arguments.gallery.empty()) {
    return read_matrix_market<T>(world, arguments.matrix, arguments.block_size);
  }
  return converted<T>(gallery::poisson(world, arguments.size));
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
  file.append(world.is_root() ? text : "");
  file.commit();
}

std::string advice(const SolveResult& result) {
  switch (result.reason) {
    case Reason::converged: break;
    case Reason::iteration_limit: return "raise --max-iterations, and check that the matrix is symmetric and definite";
    case Reason::attainable_accuracy:
      return compose("rounding forbids this tolerance (the backward error is at most {:.1e}); raise --rtol",
                     result.backward_error.value_or(1));
    case Reason::indefinite: return "cg needs a symmetric or Hermitian matrix that is definite";
    case Reason::not_finite: return "look for inf or nan in the matrix and the right side";
  }
  return {};
}

template <Scalar T>
program::Outcome solve(const Communicator& world, const Arguments& arguments, const std::optional<VectorFile>& rhs) {
  program::Stopwatch stopwatch(world);
  const PartitionedSparseMatrix<T> a = load_matrix<T>(world, arguments);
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
  const Jacobi<T> jacobi(a);
  const Identity none;
  const bool is_preconditioned = arguments.preconditioner != "none";
  PartitionedVector<T> x(a.rows());
  const double setup_seconds = stopwatch.lap();
  const SolveResult result = cg(a, b, x, is_preconditioned ? OperatorRef<T>(jacobi) : OperatorRef<T>(none),
                                {.relative_tolerance = arguments.relative_tolerance,
                                 .absolute_tolerance = arguments.absolute_tolerance,
                                 .max_iterations = arguments.max_iterations});
  report.update({{"method", "cg"},
                 {"preconditioner", is_preconditioned ? "jacobi" : "none"},
                 {"converged", result.converged()},
                 {"reason", to_string(result.reason)},
                 {"iterations", result.iterations},
                 {"relative_residual", program::number(result.relative_residual)},
                 {"seconds", {{"read", read_seconds}, {"setup", setup_seconds}, {"solve", stopwatch.lap()}}}});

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
  check_outputs(world, arguments);
  const auto rhs = arguments.rhs.empty() ? std::nullopt : std::optional(program::open_vector(world, arguments.rhs));
  const bool has_complex_matrix =
      !arguments.matrix.empty() &&
      read_matrix_market_header(world, arguments.matrix).field == MatrixMarketHeader::Field::complex;
  return has_complex_matrix || (rhs && rhs->is_complex()) ? solve<std::complex<double>>(world, arguments, rhs)
                                                          : solve<double>(world, arguments, rhs);
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Solves a sparse linear system, on any number of MPI ranks.", "partita-solve");
  Arguments arguments;
  describe(app, arguments);
  return program::run(app, argc, argv, [&](const Communicator& world) { return work(world, arguments); });
}
