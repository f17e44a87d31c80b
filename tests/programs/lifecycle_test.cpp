#include "launch.hpp"

namespace partita::test {
namespace {

TEST_F(Programs, ObjectsMayOutliveMpi) {
  EXPECT_THAT(launch(2, "lifecycle", {"outlive"}), testing::FieldsAre(0, "ghost 7\nghost 7\n", ""));
}

TEST_F(Programs, AThrowDuringAnExchangeEndsTheJobWithItsRankAndMessage) {
  EXPECT_THAT(launch(2, "lifecycle", {"throw"}), testing::FieldsAre(3, "", HasSubstr("rank 1: the mesh is tangled")));
}

TEST_F(Programs, TheHostileLayerDoesAbort) {
  for (const char* how : {"custom-op", "complex", "derived"}) {
    EXPECT_THAT(launch(1, "lifecycle", {how}),
                testing::FieldsAre(testing::Ne(0), testing::_, HasSubstr("hostile MPI")));
  }
}

}  // namespace
}  // namespace partita::test
