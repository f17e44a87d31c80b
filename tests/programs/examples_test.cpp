#include "launch.hpp"

#include <numbers>

namespace partita::test {
namespace {

TEST_F(Programs, UsersMetricsGiveTheValuesWorkedByHand) {
  for (const int ranks : {0, 2, 7}) {
    EXPECT_THAT(launch(ranks, "example_own_metrics"), testing::FieldsAre(0, "Canberra 3, lead 6\n", ""));
  }
}

TEST_F(Programs, TheHeatStencilHasTheErrorOfItsDiscreteEigenvalue) {
  const double h = 2 * std::numbers::pi / 64;
  const double error = std::abs(std::pow(1 + 0.2 * 4 * (std::cos(h) - 1), 200) - std::exp(-2 * 200 * 0.2 * h * h));
  for (const int ranks : {2, 3, 7}) {
    EXPECT_THAT(launch(ranks, "example_periodic_heat"),
                testing::FieldsAre(0, std::format("largest error {:.4e} on {} ranks\n", error, ranks - 1), ""));
  }
}

}  // namespace
}  // namespace partita::test
