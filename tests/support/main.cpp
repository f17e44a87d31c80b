#include "testing.hpp"

#include <partita/comm/environment.hpp>

#include <cstdlib>
#include <print>

namespace {

/// Rank 0 prints the usual report. The others speak only of their failures.
class FailurePrinter : public testing::EmptyTestEventListener {
public:
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) {
      std::println(stderr, "rank {}: {}:{}: {}", partita::test::rank(),
                   result.file_name() != nullptr ? result.file_name() : "", result.line_number(), result.summary());
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  // A rank that left a test early would leave the others waiting, so an exception ends the job.
  GTEST_FLAG_SET(catch_exceptions, false);
  return partita::run(argc, argv, [](const partita::Communicator& world) {
    // Under another MPI library's launcher, each process would pass alone.
    if (const char* expected = std::getenv("PARTITA_TEST_RANKS");
        expected != nullptr && expected != std::to_string(world.size())) {
      throw partita::LocalError("expected {} ranks, but the world has {}", expected, world.size());
    }
    if (!partita::test::world().is_root()) {
      testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
      delete listeners.Release(listeners.default_result_printer());
      listeners.Append(new FailurePrinter);
    }
    return partita::all_reduce(world, RUN_ALL_TESTS(), partita::Op::max);
  });
}
