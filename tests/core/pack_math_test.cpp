#include "support/testing.hpp"

#include <partita/core/pack_math.hpp>

namespace partita::test {
namespace {

using Doubles = Simd<double>;

/// Positive numbers from the subnormal to the largest.
double any_magnitude(int k) { return std::ldexp(1 + noise_of(k, 1), static_cast<int>(2093 * noise_of(k, 2)) - 1070); }

double roundings(Doubles computed, Wide exact) {
  return static_cast<double>(std::fabs(computed[0] / exact - 1)) / epsilon<double>;
}

TEST(PackMath, LogRatioIsAccurateOverTheWholeRange) {
  for (int k = 0; k < 20000; ++k) {
    const double x = any_magnitude(k);
    const double y = any_magnitude(-k - 1);
    EXPECT_LT(roundings(log_ratio(Doubles(x), Doubles(y)), std::log(Wide{x} / y)), 4) << x << " / " << y;
  }
}

TEST(PackMath, LogRatioAndRelativeEntropyAreAccurateNearOne) {
  for (int k = 0; k < 5000; ++k) {
    const double y = 1 + noise_of(k);
    const double x = y * (1 + std::ldexp(0.2 + noise_of(k, 3), -(k % 40)));
    const Wide d = (Wide{x} - y) / y;
    EXPECT_LT(roundings(log_ratio(Doubles(x), Doubles(y)), std::log1p(d)), 4);
    const Wide entropy =
        d > 2e-4 ? x * std::log1p(d) - y * d : y * d * d * (0.5L - d / 6 + d * d / 12 - d * d * d / 20);
    EXPECT_LT(roundings(relative_entropy(Doubles(x), Doubles(y)), entropy), 1e-13 / epsilon<double>) << x << " " << y;
  }
}

TEST(PackMath, ExpIsAccurate) {
  for (int k = 0; k < 20000; ++k) {
    const double x = 1414 * random_value<double>(k);
    EXPECT_LT(roundings(exp(Doubles(x)), std::exp(Wide{x})), 3) << x;
  }
}

TEST(PackMath, SpecialValuesMatchTheStandardLibrary) {
  for (const double x : {0.0, -1.0, inf, -inf, nan, 1.0, 800.0, -800.0}) {
    EXPECT_THAT(log(Doubles(x))[0], testing::NanSensitiveDoubleEq(std::log(x))) << x;
    EXPECT_THAT(exp(Doubles(x))[0], testing::NanSensitiveDoubleEq(std::exp(x))) << x;
    EXPECT_THAT(remainder(Doubles(x), Doubles(0.3))[0], testing::NanSensitiveDoubleNear(std::remainder(x, 0.3), 1e-12))
        << x;
  }
  EXPECT_EQ(pow(Doubles(0), 2.5)[0], 0);
  EXPECT_EQ(pow(Doubles(inf), 2.5)[0], inf);
  EXPECT_EQ(remainder(Doubles(1e200), Doubles(0.3))[0], std::remainder(1e200, 0.3));
}

}  // namespace
}  // namespace partita::test
