#include "launch.hpp"

#include <numbers>

namespace partita::test {
namespace {

TEST_F(Programs, UsersMetricsGiveTheValuesWorkedByHand) {
  for (const int ranks : {0, 2, 7}) {
    EXPECT_THAT(launch(ranks, "example_own_metrics"), testing::FieldsAre(0, "Canberra 3, lead 6\n", ""));
  }
}

TEST_F(Programs, TheTutorialFindsTheParabola) {
  for (const int ranks : {0, 3}) {
    const std::string out = launch(ranks, "example_tutorial").out;
    ASSERT_THAT(out, testing::StartsWith("sum 55, last 10; converged, largest error "));
    EXPECT_LT(std::stod(out.substr(out.rfind(' '))), 1e-9);
  }
}

TEST_F(Programs, PoissonReachesThePeakOfItsFourierSeries) {
  for (const int ranks : {0, 3}) {
    EXPECT_THAT(launch(ranks, "example_poisson"), testing::FieldsAre(0, "converged; the peak is 0.0737\n", ""));
  }
}

TEST_F(Programs, NewtonsMethodResumesOnOtherRanksAsIfNeverStopped) {
  const auto error_after = [&](int ranks, const char* checkpoint, const char* steps) {
    const std::string out = launch(ranks, "example_nonlinear_heat", {checkpoint, steps}).out;
    return std::stod(out.substr(out.rfind(' ')));
  };
  EXPECT_GT(error_after(3, "u.bin", "2"), 1e-3);
  EXPECT_EQ(error_after(2, "u.bin", "1"), error_after(1, "whole.bin", "3"));
  EXPECT_LT(error_after(2, "u.bin", "2"), 1e-5);
}

TEST_F(Programs, StokesIterationsStayFlatOverThreeRefinements) {
  std::vector<int> counts;
  for (std::istringstream lines(launch(2, "example_stokes").out); lines.ignore(100, ':').good();) {
    std::string reason;
    std::string word;
    double error = 1;
    lines >> reason >> word >> counts.emplace_back() >> word >> word >> word >> error;
    EXPECT_EQ(reason, "converged");
    EXPECT_LT(error, 1e-5);
  }
  ASSERT_EQ(counts.size(), 4);
  EXPECT_LE(std::ranges::max(counts), 1.5 * counts.front());
}

TEST_F(Programs, TheHeatStencilHasTheErrorOfItsDiscreteEigenvalue) {
  const double h = 2 * std::numbers::pi / 64;
  const double error = std::abs(std::pow(1 + 0.2 * 4 * (std::cos(h) - 1), 200) - std::exp(-2 * 200 * 0.2 * h * h));
  for (const int ranks : {2, 3, 7}) {
    EXPECT_THAT(launch(ranks, "example_periodic_heat"),
                testing::FieldsAre(0, std::format("largest error {:.4e} on {} ranks\n", error, ranks - 1), ""));
  }
}

TEST_F(Programs, AHeatedStripOfTwoMaterialsReachesItsSteadyState) {
  // Two squares in a row. A unit flux through the conductivities 1 and 4 takes a difference of 1 + 1/4.
  write("strip.msh", R"($MeshFormat 2.2 0 8 $EndMeshFormat
$PhysicalNames 3
1 1 "wall"
1 2 "heated"
2 4 "insert"
$EndPhysicalNames
$Nodes 6  1 0 0 0  2 1 0 0  3 2 0 0  4 0 1 0  5 1 1 0  6 2 1 0 $EndNodes
$Elements 6  1 1 1 1 1 4  2 1 1 2 3 6  3 2 1 3 1 2 5  4 2 1 3 1 5 4  5 2 1 4 2 3 6  6 2 1 4 2 6 5 $EndElements
)");
  for (const int ranks : {0, 3}) {
    EXPECT_THAT(launch(ranks, "example_heated_part", {"strip.msh"}), testing::FieldsAre(0, "the peak is 1.2500\n", ""));
  }
}

}  // namespace
}  // namespace partita::test
