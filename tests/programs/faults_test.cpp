#include "launch.hpp"

#include <zlib.h>

namespace partita::test {
namespace {

/// A sanitizer and CUDA each reserve terabytes of addresses.
constexpr bool can_cap_memory = __has_feature(address_sanitizer) + USES_CUDA == 0;

class Faults : public Programs {
protected:
  Faults() { write("x.mtx", earlier); }

  void expect_failure(const Finished& run, const testing::Matcher<std::string>& cause) const {
    constexpr int timed_out = 124;
    EXPECT_THAT(run.status, testing::AllOf(testing::Gt(0), testing::Ne(timed_out))) << run.err;
    EXPECT_THAT(run.out + run.err, cause);
    EXPECT_EQ(read("x.mtx"), earlier);
  }

  /// Runs a program without a launcher, under a limit of the shell's `ulimit`.
  Finished launch_under(const std::string& limit, const std::string& command) const {
    return launch(0, "/bin/sh", {"-c", "ulimit " + limit + R"( && exec "$0"/)" + command, PROGRAMS});
  }

  static constexpr std::string_view earlier = "an earlier result\n";
};

TEST_F(Faults, WithoutOneTheResultIsReplaced) {
  EXPECT_EQ(launch(2, "faults", {"none"}).status, 0);
  EXPECT_THAT(read("x.mtx"), testing::StartsWith("%%MatrixMarket"));
}

TEST_F(Faults, MemoryRunningOutOnOneRankEndsTheJob) {
  if (!can_cap_memory) {
    GTEST_SKIP() << "this build cannot run under a memory cap";
  }
  for (const char* megabytes : {"0", "4", "12", "25"}) {
    expect_failure(launch(2, "faults", {"memory", megabytes}), HasSubstr("rank 1: out of memory"));
  }
}

TEST_F(Faults, ARankKilledWhileWritingEndsTheJob) {
  expect_failure(launch(2, "faults", {"kill"}), testing::ContainsRegex("signal 9|Killed"));
}

TEST_F(Faults, AFullDiskIsNamedAndLeavesNoPartOfTheFile) {
  expect_failure(launch(2, "faults", {"disk"}), HasSubstr("x.mtx: cannot write the file: No space left on device"));
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    EXPECT_NE(entry.path().extension(), ".part");
  }
}

TEST_F(Faults, AReportThatCannotBeWrittenIsAFailure) {
  expect_failure(launch_under("-c 0", "partita-solve --gallery poisson --size 4 --json > /dev/full"),
                 HasSubstr("cannot write the report: No space left on device"));
}

TEST_F(Faults, AFileThatARankMayNotReadIsNamed) {
  std::filesystem::permissions(folder.path() / write("b.txt", "1\n2\n"), std::filesystem::perms::none);
  expect_failure(launch(2, "faults", {"unreadable", "b.txt"}),
                 HasSubstr("b.txt: cannot open the file: Permission denied"));
}

TEST_F(Faults, InputPastALimitIsRefusedUnderAMemoryCap) {
  if (!can_cap_memory) {
    GTEST_SKIP() << "this build cannot run under a memory cap";
  }
  // Gzip members follow each other, so a small one repeats into a file that inflates to 64 GB.
  const auto write_bomb = [&](const std::string& name, std::string_view line) {
    gzFile file = gzopen((folder.path() / name).c_str(), "wb");
    const std::string text(std::from_range, std::views::repeat(line, (16U << 20U) / line.size()) | std::views::join);
    gzfwrite(text.data(), 1, text.size(), file);
    gzclose(file);
    write(name, std::string(std::from_range, std::views::repeat(read(name), 4096) | std::views::join));
  };
  write_bomb("comments.gz", std::string(4095, '%') + '\n');
  write_bomb("zeros.gz", "0\n");
  write_bomb("line.gz", "12345678");
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  write("indices.mtx", banner + "3000000000 3000000000 1\n1 1 1\n");
  write("rows.mtx", banner + "200000000 200000000 1\n1 1 1\n");
  for (const auto& [command, cause] :
       {std::pair{"partita-solve comments.gz", "the file inflates to more than the 1.0 GB"},
        {"partita-distance zeros.gz zeros.gz --metric Euclidean", "has no memory for more than"},
        {"partita-solve line.gz", "the line is longer than 1048576 bytes"},
        {"partita-solve indices.mtx", "more than 1 ranks can index"},
        {"partita-solve rows.mtx", "would take 9.6 GB on rank 0, which has 1.0 GB"},
        {"partita-fem --box 1000", "which has 1.0 GB"}}) {
    EXPECT_THAT(launch_under("-v 1000000", command), is_refused_with(cause)) << command;
  }
}

}  // namespace
}  // namespace partita::test
