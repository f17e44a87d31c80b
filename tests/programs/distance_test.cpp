#include "launch.hpp"

namespace partita::test {
namespace {

TEST_F(Programs, DistanceMapsEachMetricAsTypedToItsValue) {
  const Finished run = launch(3, "partita-distance",
                              {write("x", "height\r\n3\r\n0\r\n"), write("y", "0\n-4\n"), "--metric", "euclidean",
                               "--metric", "KLDivergence", "--metric", "WeightedMinkowski:1", "--weights",
                               write("w", "2\n1\n"), "--metric", "SqMahalanobis", "--matrix",
                               write("q", "%%MatrixMarket matrix array real symmetric\n2 2\n2\n1\n2\n"), "--json"});
  EXPECT_EQ(
      run.json(),
      (nlohmann::json{{"euclidean", 5}, {"KLDivergence", "nan"}, {"WeightedMinkowski:1", 10}, {"SqMahalanobis", 74}}));
  EXPECT_EQ(run.err, "x: skipped the title line \"height\"\n");
}

TEST_F(Programs, DistanceRefusesBadInputOnce) {
  write("x", "1\n2\n");
  write("y", "1\n2\n3\n");
  EXPECT_THAT(launch(2, "partita-distance", {"x", "y", "--metric", "Euclidean"}),
              is_refused_with("x has 2 entries, and y has 3"));
  EXPECT_THAT(launch(2, "partita-distance", {"x", "x", "--metric", "Manhattan"}), is_refused_with(", Cityblock,"));
  EXPECT_THAT(launch(2, "partita-distance", {"x", "x", "--metric", "WeightedEuclidean"}),
              is_refused_with("needs --weights"));
}

TEST_F(Programs, ReproducibleDistancesHaveTheSameDigitsOnAnyRanks) {
  std::string x;
  std::string y;
  for (int i = 1; i < 5000; ++i) {
    x += std::format("{}\n", std::exp(9 * std::sin(i)));
    y += std::format("{}\n", std::exp(9 * std::cos(i)));
  }
  std::vector<std::string> arguments{write("x", x), write("y", y), "--reproducible"};
  for (const char* metric : {"Euclidean", "CorrDist", "KLDivergence", "HellingerDist", "Minkowski:2.5"}) {
    arguments.insert(arguments.end(), {"--metric", metric});
  }
  const std::string alone = launch(0, "partita-distance", arguments).out;
  EXPECT_THAT(alone, HasSubstr("HellingerDist  0."));
  for (const int ranks : {2, 3, 4, 7}) {
    EXPECT_EQ(launch(ranks, "partita-distance", arguments).out, alone);
  }
}

}  // namespace
}  // namespace partita::test
