#include "support/testing.hpp"

#include <partita/gallery/box.hpp>

#include <Eigen/Cholesky>

namespace partita::test {
namespace {

TEST(Gallery, PoissonIsSymmetricDefiniteAndTheSameOnAnyRanks) {
  const Eigen::MatrixXd a = dense(gallery::poisson(world(), 5));
  EXPECT_TRUE(a == a.transpose());
  EXPECT_EQ(a.llt().info(), Eigen::Success);
  EXPECT_TRUE(a == dense(gallery::poisson(reproducible_self(), 5)));
  EXPECT_THAT(message_of([] { return gallery::poisson(world(), 100'000); }), HasSubstr("would take"));
}

}  // namespace
}  // namespace partita::test
