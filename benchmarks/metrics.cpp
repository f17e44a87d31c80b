#include "harness.hpp"
#include "petsc.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/distance/bregman.hpp>
#include <partita/distance/distance.hpp>
#include <partita/distance/named_metric.hpp>
#include <partita/vector/norms.hpp>

#include <map>

namespace partita::bench {
namespace {

using Vector = PartitionedVector<double>;

/// Sums `term(x[i], y[i], w[i])` over all ranks as a user would, with the standard library's functions.
double plain_sum(const MetricOperands<double>& operands, const auto& term) {
  const double* const x = operands.x->own().data();
  const double* const y = operands.y->own().data();
  const double* const w = operands.weights->own().data();
  double total = 0;
  for (std::size_t i = 0, count = operands.x->own().size(); i < count; ++i) {
    total += term(x[i], y[i], w[i]);
  }
  return all_reduce(operands.x->comm(), total, Op::sum);
}

/// The metrics that need `log` or `pow`. The vectors sum to one, which spares these loops from normalising.
std::map<std::string, std::function<double()>> plain_loops(const MetricOperands<double>& operands) {
  const auto loop = [&](auto term, auto finish) { return [=] { return finish(plain_sum(operands, term)); }; };
  const auto root = [](double total) { return std::pow(total, 1 / 2.5); };
  const auto jensen_shannon = [](double x, double y, double) {
    return (x * std::log(2 * x / (x + y)) + y * std::log(2 * y / (x + y))) / 2;
  };
  return {
      {"KLDivergence", loop([](double x, double y, double) { return x * std::log(x / y); }, std::identity{})},
      {"GenKLDivergence",
       loop([](double x, double y, double) { return x * std::log(x / y) - x + y; }, std::identity{})},
      {"JSDivergence", loop(jensen_shannon, std::identity{})},
      {"Minkowski:2.5", loop([](double x, double y, double) { return std::pow(std::abs(x - y), 2.5); }, root)},
      {"WeightedMinkowski:2.5",
       loop([](double x, double y, double w) { return w * std::pow(std::abs(x - y), 2.5); }, root)},
      {"RenyiDivergence:2.5", loop([](double x, double y, double) { return x * std::pow(x / y, 1.5); },
                                   [](double total) { return std::log(total) / 1.5; })},
  };
}

Vector distribution(const Partition& partition, int seed) {
  Vector x = rough_vector(partition, seed, 0.01);
  scale(1 / sum(x), x);
  return x;
}

PartitionedSparseMatrix<double> tridiagonal(const Partition& partition) {
  std::vector<Triplet<double>> triplets;
  for (const GlobalId i : partition.own_nodes()) {
    triplets.push_back({i, i, 2 + noise_of(i)});
    if (i > 0) {
      triplets.append_range(std::array<Triplet<double>, 2>{{{i, i - 1, -noise_of(i, 1)}, {i - 1, i, -noise_of(i, 1)}}});
    }
  }
  return {partition, partition, triplets};
}

void time_all(const Harness& harness, GlobalId size) {
  const std::string input = size_name(size);
  const bool is_large = size > 10'000'000;
  const Partition partition = Partition::uniform(harness.world(), size);
  const Vector x = distribution(partition, 1);
  const Vector y = distribution(partition, 2);
  const Vector w = rough_vector(partition, 3, 0.5);
  const PartitionedSparseMatrix<double> q = tridiagonal(partition);
  const MetricOperands<double> operands{.x = &x, .y = &y, .weights = &w, .matrix = &q};
  const auto loops = plain_loops(operands);
  const Contender one_pass{"Partita's dot", [&] { keep(dot(x, y)); }};

  for (const std::string_view name : NamedMetric::names()) {
    const std::string text =
        compose("{}{}", name, name.ends_with("Minkowski") || name.starts_with("Renyi") ? ":2.5" : "");
    const auto ours = [&, metric = NamedMetric(text)] {
      Batch batch(harness.world());
      const Deferred<double> result = metric.add_to(batch, operands);
      batch.run();
      return result.get();
    };
    if (const auto loop = loops.find(text); loop != loops.end()) {
      require_close(text, ours(), loop->second());
      harness.compare({"metric: " + text, input, is_large ? 4 : 1, 1, is_large}, ours,
                      {{"plain loop", [&] { keep(loop->second()); }}});
    } else if (is_large) {
      harness.compare({"metric: " + text, input}, ours, {one_pass});
    }
  }
  if (is_large) {
    const SeparableBregman bregman{[](auto t) { return t * t; }, [](auto t) { return t + t; }};
    harness.compare({"metric: SeparableBregman", input}, [&] { keep(distance(bregman, x, y)); }, {one_pass});
  }
}

}  // namespace

void metrics(const Harness& harness) {
  if (harness.wants_group("metric")) {
    for (const GlobalId size : {1'000, 100'000, 20'000'000}) {
      time_all(harness, size);
    }
  }
}

}  // namespace partita::bench
