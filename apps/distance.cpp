#include "program.hpp"

#include <partita/distance/named_metric.hpp>
#include <partita/io/matrix_file.hpp>

namespace {

using namespace partita;

struct Arguments {
  std::string x;
  std::string y;
  std::vector<std::string> metrics;
  std::string weights;
  std::string matrix;
};

void describe(CLI::App& app, Arguments& arguments) {
  app.add_option("X", arguments.x, "A Matrix Market vector, a PETSc binary vector, or text with one number a line")
      ->required();
  app.add_option("Y", arguments.y, "The same")->required();
  app.add_option("--metric", arguments.metrics, "NAME or NAME:PARAMETER, such as Minkowski:2.5; may repeat")
      ->required()
      ->allow_extra_args(false);
  app.add_option("--weights", arguments.weights, "A vector of weights or periods, for the metrics that take them");
  app.add_option("--matrix", arguments.matrix, "The matrix of Mahalanobis and SqMahalanobis");
  app.footer("Metrics: " +
             std::string(std::from_range, NamedMetric::names() | std::views::join_with(std::string_view(", "))));
}

/// An option that no metric reads is a mistake too: the result would silently ignore it.
void require_match(std::span<const NamedMetric> metrics, bool (NamedMetric::*takes)() const, std::string_view option,
                   bool given) {
  const auto taker = std::ranges::find_if(metrics, takes);
  if (taker != metrics.end() && !given) {
    throw Error("{} needs {} FILE", taker->name(), option);
  }
  if (taker == metrics.end() && given) {
    throw Error("none of these metrics takes {}", option);
  }
}

template <Scalar T>
program::Json measure_all(const Communicator& world, const Arguments& arguments, std::span<const NamedMetric> metrics,
                          const VectorFile& x_file, const VectorFile& y_file) {
  const PartitionedVector<T> x = x_file.read<T>();
  const auto require_length = [&](const Partition& other, const std::string& name, std::string_view what) {
    if (other.global_size() != x.partition().global_size()) {
      throw Error("the lengths differ: {} has {} entries, and {} has {} {}", arguments.x, x.partition().global_size(),
                  name, other.global_size(), what);
    }
  };
  const PartitionedVector<T> y = y_file.read<T>();
  require_length(y.partition(), arguments.y, "entries");
  MetricOperands<T> operands{.x = &x, .y = &y};

  std::optional<PartitionedVector<double>> weights;
  if (!arguments.weights.empty()) {
    operands.weights = &weights.emplace(program::open_vector(world, arguments.weights).read<double>());
    require_length(operands.weights->partition(), arguments.weights, "entries");
  }
  std::optional<PartitionedSparseMatrix<T>> matrix;
  if (!arguments.matrix.empty()) {
    operands.matrix = &matrix.emplace(MatrixFile(world, arguments.matrix).read<T>());
    require_length(operands.matrix->rows(), arguments.matrix, "rows");
    require_length(operands.matrix->columns(), arguments.matrix, "columns");
  }

  Batch batch(world);
  std::vector<Deferred<double>> results;
  for (const NamedMetric& metric : metrics) {
    results.push_back(metric.add_to(batch, operands));
  }
  batch.run();
  program::Json report;
  for (const auto [name, result] : std::views::zip(arguments.metrics, results)) {
    report[name] = program::number(result.get());
  }
  return report;
}

program::Outcome work(const Communicator& world, const Arguments& arguments) {
  const std::vector<NamedMetric> metrics(arguments.metrics.begin(), arguments.metrics.end());
  require_match(metrics, &NamedMetric::takes_weights, "--weights", !arguments.weights.empty());
  require_match(metrics, &NamedMetric::takes_matrix, "--matrix", !arguments.matrix.empty());
  const VectorFile x = program::open_vector(world, arguments.x);
  const VectorFile y = program::open_vector(world, arguments.y);
  const bool has_complex_matrix = !arguments.matrix.empty() && MatrixFile(world, arguments.matrix).is_complex();
  return {.report = x.is_complex() || y.is_complex() || has_complex_matrix
                        ? measure_all<std::complex<double>>(world, arguments, metrics, x, y)
                        : measure_all<double>(world, arguments, metrics, x, y)};
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Measures the distance between two vectors, on any number of MPI ranks.", "partita-distance");
  Arguments arguments;
  describe(app, arguments);
  program::offer_reproducible(app);
  return program::run(app, argc, argv, [&](const Communicator& world) { return work(world, arguments); });
}
