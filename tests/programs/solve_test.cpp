#include "launch.hpp"

namespace partita::test {
namespace {

constexpr std::string_view two_by_two = "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 2\n2 2 4\n";

TEST_F(Programs, SolveWritesTheSolutionAndTheHistory) {
  const Finished run = launch(3, "partita-solve",
                              {write("a.mtx", two_by_two), "--rhs", write("b", "1\n1\n"), "--pc", "jacobi", "--output",
                               "x.mtx", "--history", "h.csv", "--json", "--profile"});
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.json()["converged"], true);
  EXPECT_EQ(run.json()["ranks"], 3);
  EXPECT_THAT(run.err, HasSubstr("product"));
  EXPECT_EQ(read("x.mtx"), "%%MatrixMarket matrix array real general\n2 1\n0.5\n0.25\n");
  EXPECT_THAT(read("h.csv"), testing::StartsWith("iteration,residual\n0,1.414"));
}

TEST_F(Programs, SolveExitsWithOneAndStillWritesWhenItDoesNotConverge) {
  const Finished run = launch(0, "partita-solve",
                              {"--gallery", "poisson", "--size", "6", "--pc", "jacobi", "--max-iterations", "2",
                               "--output", "x.mtx", "--json"});
  EXPECT_EQ(run.status, 1);
  EXPECT_EQ(run.json()["reason"], "iteration limit");
  EXPECT_THAT(read("x.mtx"), HasSubstr("\n216 1\n"));
}

TEST_F(Programs, SolveRefusesBadInputOnce) {
  write("a.mtx", two_by_two);
  write("bad.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 2\n2 x 4\n");
  write("wide.mtx", "%%MatrixMarket matrix coordinate real general\n1 2 1\n1 1 2\n");
  EXPECT_THAT(launch(3, "partita-solve", {"bad.mtx", "--json"}), is_refused_with("bad.mtx:4: column \"x\""));
  EXPECT_THAT(launch(2, "partita-solve", {"wide.mtx"}), is_refused_with("only a square one"));
  EXPECT_THAT(launch(2, "partita-solve", {"a.mtx", "--method", "magic"}), is_refused_with("magic"));
  EXPECT_THAT(launch(2, "partita-solve", {"a.mtx", "--rhs", write("b", "1\n")}), is_refused_with("has 1 entries"));
  EXPECT_THAT(launch(2, "partita-solve", {"a.mtx", "--output", "./a.mtx"}), is_refused_with("already uses that file"));
  EXPECT_EQ(read("a.mtx"), two_by_two);
}

TEST_F(Programs, SolvePicksMultigridForLargeModelProblemsAndSaysSo) {
  for (const char* problem : {"poisson", "elasticity", "convection"}) {
    const Finished run = launch(2, "partita-solve", {"--gallery", problem, "--size", "20", "--json"});
    EXPECT_EQ(run.status, 0) << problem;
    EXPECT_EQ(run.json()["preconditioner"], "amg");
    EXPECT_THAT(run.err, HasSubstr("with amg: the matrix has"));
  }
  EXPECT_THAT(launch(2, "partita-solve", {"--gallery", "poisson", "--size", "3", "--pc", "amg", "--reproducible"}),
              is_refused_with("depends on the partition"));
}

TEST_F(Programs, SolveExitsWithOneWhereThereIsNoSolution) {
  write("a.mtx", "%%MatrixMarket matrix array real general\n2 2\n1\n1\n1\n1\n");
  const Finished run = launch(2, "partita-solve", {"a.mtx", "--rhs", write("b", "1\n2\n"), "--json"});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("may be singular"));
  EXPECT_EQ(launch(2, "partita-solve", {"a.mtx"}).status, 0);
}

TEST_F(Programs, SolveTakesOneRowOfCoordinatesPerNode) {
  write("a.mtx", two_by_two);
  write("one.mtx", "%%MatrixMarket matrix array real general\n2 1\n0\n1\n");
  write("two.mtx", "%%MatrixMarket matrix array real general\n2 2\n0\n1\n0\n1\n");
  EXPECT_EQ(launch(2, "partita-solve", {"a.mtx", "--coordinates", "one.mtx", "--pc", "amg"}).status, 0);
  EXPECT_THAT(launch(2, "partita-solve", {"a.mtx", "--coordinates", "two.mtx"}), is_refused_with("do not fit"));
}

TEST_F(RealData, EveryNonsingularMatrixIsSolvedWithNoOptions) {
  for (const auto& row : rows_of(data / "matrices/expected.tsv")) {
    for (int ranks = 1; ranks <= 4 && row[9] != "-" && row[9] != "inf"; ++ranks) {
      const std::string path = data / "matrices" / row[0];
      EXPECT_LE(launch(ranks, "partita-solve", {path, "--json"}).json()["relative_residual"], 1e-8) << row[0];
      if (row[8] != "no") {
        EXPECT_LE(launch(ranks, "partita-solve", {path, "--method", "cg", "--pc", "amg", "--json"})
                      .json()["relative_residual"],
                  1e-8)
            << row[0];
      }
    }
  }
}

TEST_F(RealData, InfoMatchesThePublishedTable) {
  for (const auto& row : rows_of(data / "matrices/expected.tsv")) {
    for (const int ranks : {1, 2, 3, 4}) {
      const auto info = launch(ranks, "partita-solve", {data / "matrices" / row[0], "--info", "--json"}).json();
      EXPECT_EQ(std::format("{} {} {}", info["rows"].dump(), info["cols"].dump(), info["entries"].dump()),
                std::format("{} {} {}", row[1], row[2], row[3]))
          << row[0];
      EXPECT_NEAR(info["frobenius_norm"].get<double>() / std::stod(row[6]), 1, 1e-12) << row[0];
    }
  }
}

TEST_F(RealData, StiffnessMatricesAreSolvedOnTheTunedStorage) {
  for (const char* name : {"bcsstk16.mtx", "mhd1280b.mtx"}) {
    const auto report =
        launch(2, "partita-solve", {data / "matrices" / name, "--method", "cg", "--pc", "jacobi", "--json"}).json();
    EXPECT_LE(report["relative_residual"], 1e-8) << name;
    EXPECT_THAT(report["format"].get<std::string>(), HasSubstr("SIMD slices"));
  }
}

TEST_F(RealData, AReproducibleSolveWritesTheSameBytesOnAnyRanks) {
  for (const int ranks : {1, 2, 3, 4, 7}) {
    const std::string output = std::format("x{}.mtx", ranks);
    EXPECT_EQ(launch(ranks, "partita-solve",
                     {data / "matrices/bcsstk16.mtx", "--method", "cg", "--pc", "jacobi", "--reproducible", "--output",
                      output})
                  .status,
              0);
    EXPECT_TRUE(read(output) == read("x1.mtx")) << ranks;
  }
}

}  // namespace
}  // namespace partita::test
