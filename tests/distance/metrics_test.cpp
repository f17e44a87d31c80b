#include "support/testing.hpp"

#include <partita/distance/metrics.hpp>
#include <partita/distance/named_metric.hpp>

#include <map>

namespace partita::test {
namespace {

std::vector<std::string> all_metrics() {
  std::vector<std::string> texts;
  for (const std::string_view name : NamedMetric::names()) {
    if (name.ends_with("Minkowski") || name.starts_with("Renyi")) {
      texts.insert(texts.end(), {compose("{}:2.5", name), compose("{}:7", name), compose("{}:inf", name)});
    } else {
      texts.emplace_back(name);
    }
  }
  return texts;
}

std::vector<double> positive_values(GlobalId size, int seed) {
  return {std::from_range,
          std::views::iota(0, size) | std::views::transform([&](int i) { return 0.01 + noise_of(seed, i); })};
}

/// Every metric in one batch, with weights and a diagonal matrix that both hold `positive_values(size, 0)`.
std::map<std::string, double> all_distances(const Partition& partition, const std::vector<double>& xs,
                                            const std::vector<double>& ys) {
  const std::vector<double> ws = positive_values(partition.global_size(), 0);
  std::vector<Triplet<double>> diagonal;
  for (const auto [i, w] : std::views::enumerate(ws)) {
    diagonal.push_back({i, i, w});
  }
  const Vector x = vector_of(partition, xs);
  const Vector y = vector_of(partition, ys);
  const Vector w = vector_of(partition, ws);
  const Matrix q = matrix_of(partition, partition, diagonal);
  Batch batch(partition.comm());
  std::map<std::string, Deferred<double>> deferred;
  for (const std::string& text : all_metrics()) {
    deferred.emplace(text, NamedMetric(text).add_to(batch, {.x = &x, .y = &y, .weights = &w, .matrix = &q}));
  }
  batch.begin().wait();
  std::map<std::string, double> results;
  for (const auto& [text, result] : deferred) {
    results[text] = result.get();
  }
  return results;
}

/// The textbook formulas, serially in long double.
std::map<std::string, Wide> textbook(const std::vector<double>& xs, const std::vector<double>& ys) {
  using Values = Eigen::ArrayX<Wide>;
  const auto widened = [](const std::vector<double>& values) -> Values {
    return Eigen::ArrayXd::Map(values.data(), std::ssize(values)).cast<Wide>();
  };
  const Values x = widened(xs);
  const Values y = widened(ys);
  const Values w = widened(positive_values(x.size(), 0));
  const Values d = (x - y).abs();
  const Values p = x / x.sum();
  const Values r = y / y.sum();
  const Values wrapped = d - w * (d / w).round();
  const auto cosine = [](const Values& a, const Values& b) {
    return 1 - (a * b).sum() / std::sqrt(a.square().sum() * b.square().sum());
  };
  const auto kl = [](const Values& a, const Values& b) { return (a * (a / b).log()).sum(); };
  std::map<std::string, Wide> results{{"BhattacharyyaDist", -std::log((p * r).sqrt().sum())},
                                      {"BrayCurtis", d.sum() / (x + y).sum()},
                                      {"Chebyshev", d.maxCoeff()},
                                      {"ChiSqDist", (d * d / (x + y)).sum()},
                                      {"Cityblock", d.sum()},
                                      {"CorrDist", cosine(x - x.mean(), y - y.mean())},
                                      {"CosineDist", cosine(x, y)},
                                      {"Euclidean", std::sqrt((d * d).sum())},
                                      {"GenKLDivergence", kl(x, y) - x.sum() + y.sum()},
                                      {"Hamming", (d > 0).count()},
                                      {"HellingerDist", std::sqrt(1 - (p * r).sqrt().sum())},
                                      {"Jaccard", 1 - x.min(y).sum() / x.max(y).sum()},
                                      {"JSDivergence", (kl(x, (x + y) / 2) + kl(y, (x + y) / 2)) / 2},
                                      {"KLDivergence", kl(x, y)},
                                      {"Mahalanobis", std::sqrt((w * d * d).sum())},
                                      {"MeanAbsDeviation", d.mean()},
                                      {"MeanSqDeviation", (d * d).mean()},
                                      {"Minkowski:inf", d.maxCoeff()},
                                      {"NormRMSDeviation", std::sqrt((d * d).mean()) / (x.maxCoeff() - x.minCoeff())},
                                      {"PeriodicEuclidean", std::sqrt(wrapped.square().sum())},
                                      {"RenyiDivergence:inf", std::log((p / r).maxCoeff())},
                                      {"RMSDeviation", std::sqrt((d * d).mean())},
                                      {"RogersTanimoto", 0},
                                      {"SpanNormDist", (x - y).maxCoeff() - (x - y).minCoeff()},
                                      {"SqEuclidean", (d * d).sum()},
                                      {"SqMahalanobis", (w * d * d).sum()},
                                      {"TotalVariation", d.sum() / 2},
                                      {"WeightedCityblock", (w * d).sum()},
                                      {"WeightedEuclidean", std::sqrt((w * d * d).sum())},
                                      {"WeightedHamming", w.sum()},
                                      {"WeightedMinkowski:inf", d.maxCoeff()},
                                      {"WeightedSqEuclidean", (w * d * d).sum()}};
  for (const Wide order : {2.5L, 7.0L}) {
    results[compose("Minkowski:{}", order)] = std::pow(d.pow(order).sum(), 1 / order);
    results[compose("WeightedMinkowski:{}", order)] = std::pow((w * d.pow(order)).sum(), 1 / order);
    results[compose("RenyiDivergence:{}", order)] = std::log((p * (p / r).pow(order - 1)).sum()) / (order - 1);
  }
  return results;
}

TEST(Metrics, MatchTheirTextbookFormulasOnRandomPartitions) {
  for (const int size : {5, 100, 40'003}) {
    const auto x = positive_values(size, 1);
    const auto y = positive_values(size, 2);
    const auto expected = textbook(x, y);
    for (const Communicator& comm : {world(), reproducible_world()}) {
      for (const auto& [text, result] : all_distances(random_partition(comm, size, size), x, y)) {
        const auto right = static_cast<double>(expected.at(text));
        EXPECT_NEAR(result, right, 1e-12 * std::abs(right)) << text << " of " << size;
      }
    }
  }
}

TEST(Metrics, ReproducibleModeGivesTheBitsOfOneRank) {
  const auto x = positive_values(3001, 1);
  const auto y = positive_values(3001, 2);
  EXPECT_EQ(all_distances(random_partition(reproducible_world(), 3001, 1), x, y),
            all_distances(Partition::uniform(reproducible_self(), 3001), x, y));
}

TEST(Metrics, ObeyTheAxioms) {
  const Partition partition = random_partition(world(), 9, 2);
  for (int seed = 1; seed < 30; seed += 3) {
    const auto x = positive_values(9, seed);
    const auto y = positive_values(9, seed + 1);
    const auto z = positive_values(9, seed + 2);
    for (const auto& [text, result] : all_distances(partition, x, x)) {
      EXPECT_THAT(result, testing::AllOf(testing::Ge(0), testing::Le(1e-15))) << text;
    }
    const auto xy = all_distances(partition, x, y);
    const auto yx = all_distances(partition, y, x);
    const auto xz = all_distances(partition, x, z);
    const auto yz = all_distances(partition, y, z);
    for (const char* text :
         {"Chebyshev", "Cityblock", "Euclidean", "Hamming", "HellingerDist", "Jaccard", "Mahalanobis", "Minkowski:2.5",
          "PeriodicEuclidean", "RMSDeviation", "SpanNormDist", "TotalVariation", "WeightedMinkowski:7"}) {
      EXPECT_GT(xy.at(text), 0) << text;
      EXPECT_DOUBLE_EQ(xy.at(text), yx.at(text)) << text;
      EXPECT_LE(xz.at(text), (xy.at(text) + yz.at(text)) * (1 + 1e-15)) << text;
    }
  }
}

TEST(Metrics, OneNanOnAnyRankReachesAllButTheCountingOnes) {
  const Partition partition = Partition::from_count(world(), 20);
  const auto clean = positive_values(partition.global_size(), 1);
  for (GlobalId at = 3; at < partition.global_size(); at += 20) {
    auto spoilt = positive_values(partition.global_size(), 2);
    spoilt[at] = nan;
    for (const auto& results : {all_distances(partition, clean, spoilt), all_distances(partition, spoilt, clean)}) {
      for (const auto& [text, result] : results) {
        EXPECT_NE(std::isnan(result), text.ends_with("Hamming") || text == "RogersTanimoto") << text;
      }
    }
  }
}

TEST(Metrics, AreStableWhereTheTextbookFormulasAreNot) {
  const Vector huge = vector_of({3e200, 4e200});
  EXPECT_EQ(distance(CosineDist{}, huge, huge), 0);
  EXPECT_DOUBLE_EQ(distance(Euclidean{}, huge, vector_of({0, 0})), 5e200);
  EXPECT_EQ(distance(ChiSqDist{}, vector_of({0, 1}), vector_of({0, 3})), 1);
  EXPECT_LT(distance(HellingerDist{}, vector_of({0.1, 0.7, 0.3}), vector_of({0.1 * 3, 0.7 * 3, 0.3 * 3})), 1e-15);
  EXPECT_NEAR(distance(CorrDist{}, vector_of({1e9 + 1, 1e9 + 2, 1e9 + 3}), vector_of({1e9 + 1, 1e9 + 3, 1e9 + 2})), 0.5,
              1e-15);
  EXPECT_NEAR(distance(CosineDist{}, vector_of({1, 0}), vector_of({1, 1e-10})), 5e-21, 1e-35);
}

TEST(Metrics, TakeSinglePrecisionComplexDataAndTheCallersOwnArrays) {
  using Single = std::complex<float>;
  const auto x = vector_of<Single>({{3e30F, 0}, {0, 0}, {1, 1}});
  const auto y = vector_of<Single>({{0, 0}, {0, 4e30F}, {1, 1}});
  EXPECT_NEAR(distance(Euclidean{}, x, y), 5e30, 1e24);
  EXPECT_EQ(distance(WeightedHamming(vector_of<float>({1, 2, 4})), x, y), 3);
  const std::vector<float> a{0, 2, 0, 1};
  const std::vector<float> b{0, 5, 3, 1};
  EXPECT_DOUBLE_EQ(distance(RogersTanimoto{}, own_entries(world(), a), own_entries(world(), b)), 0.4);
}

TEST(Metrics, BregmanAndTheEnergyNormOfTheChain) {
  const Chain chain;
  const Vector x = vector_of(chain.nodes, {0, 1, 4, 9, 16});
  const Vector y = vector_of(chain.nodes, {1, 1, 1, 1, 2});
  EXPECT_DOUBLE_EQ(energy_norm(chain.matrix, x), std::sqrt(1 + 9 + 25 + 49));
  const auto twice = [](Vector v) {
    scale(2, v);
    return v;
  };
  EXPECT_DOUBLE_EQ(distance(Bregman{[](const Vector& v) { return dot(v, v); }, twice}, x, y), 1 + 9 + 64 + 196);
}

TEST(NamedMetric, BadNamesAndParametersAreErrors) {
  EXPECT_EQ(NamedMetric("minKOWski:3").name(), "Minkowski");
  EXPECT_THAT(message_of([] { return NamedMetric("Euclid"); }), HasSubstr("CosineDist, Euclidean"));
  EXPECT_THAT(message_of([] { return NamedMetric("Minkowski"); }), HasSubstr("needs a parameter"));
  EXPECT_THAT(message_of([] { return NamedMetric("Minkowski:2,5"); }), HasSubstr("is not a number"));
  EXPECT_THAT(message_of([] { return Minkowski(-1); }), HasSubstr("must be positive"));
}

TEST(Metrics, TheEnergyOfANullVectorIsNearZeroAndNotNan) {
  const Vector ones = vector_of({1, 1, 1});
  const Matrix a = matrix_of<double>(
      ones.partition(), ones.partition(),
      {{0, 0, 0.3}, {0, 1, -0.1}, {0, 2, -0.2}, {1, 0, -0.1}, {1, 1, 0.1}, {2, 0, -0.2}, {2, 2, 0.2}});
  EXPECT_LT(energy_norm(a, ones), 1e-8);
}

TEST(Metrics, HalfAPeriodIsReproducibleToo) {
  const auto on = [](const Communicator& comm) {
    const auto constant = [&](double value) { return vector_of(std::vector(8, value), comm); };
    return distance(PeriodicEuclidean(constant(0.1)), constant(0.75), constant(0));
  };
  EXPECT_EQ(on(reproducible_world()), on(reproducible_self()));
}

}  // namespace
}  // namespace partita::test
