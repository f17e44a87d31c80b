#include "support/testing.hpp"

#include <partita/core/exact_sum.hpp>

namespace partita::test {
namespace {

Wide in_blocks(std::vector<double> terms, std::size_t block) {
  ExactSum sum;
  for (const std::span<double> piece : terms | std::views::chunk(block)) {
    sum.add(piece, false);
  }
  return sum.rounded();
}

TEST(ExactSum, TermsOfEveryMagnitudeCancelToTheLastBit) {
  std::vector<double> terms{0x1.8p-1073};
  for (int k = 0; k < 3000; ++k) {
    const double term = std::ldexp(random_value<double>(k), static_cast<int>(2090 * noise_of(k)) - 1066);
    terms.insert(terms.end(), {term, -term});
  }
  for (const std::size_t block : {1, 7, 64, 1024}) {
    std::ranges::shuffle(terms, std::mt19937(block));
    EXPECT_EQ(in_blocks(terms, block), 0x1.8p-1073L) << "in blocks of " << block;
  }
}

TEST(ExactSum, AgreesWithIntegerArithmetic) {
  std::vector<double> terms;
  std::int64_t expected = 0;
  for (int k = 0; k < 2000; ++k) {
    const auto integer = static_cast<std::int64_t>(random_value<double>(k) * 0x1p52) - (std::int64_t{1} << 49);
    expected += integer;
    terms.push_back(std::ldexp(static_cast<double>(integer), -300));
  }
  EXPECT_EQ(in_blocks(terms, 1000), std::ldexp(static_cast<Wide>(expected), -300));
}

TEST(ExactSum, HoldsTermsBeyondTheRangeOfDouble) {
  ExactSum sum;
  for (const Wide term : {std::ldexp(1.0L, 4000), std::ldexp(1.0L, -4000), -std::ldexp(1.0L, 4000)}) {
    sum.add(term);
  }
  EXPECT_EQ(sum.rounded(), std::ldexp(1.0L, -4000));
}

TEST(ExactSum, FollowsTheRulesOfInfinityAndNan) {
  const auto among_ones = [](std::vector<double> terms) {
    terms.resize(32, 1);
    return in_blocks(terms, 32);
  };
  EXPECT_EQ(among_ones({-inf, -inf}), -inf);
  EXPECT_TRUE(std::isnan(among_ones({inf, -inf})));
  EXPECT_TRUE(std::isnan(among_ones({inf, nan})));
}

}  // namespace
}  // namespace partita::test
