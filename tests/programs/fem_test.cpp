#include "launch.hpp"

namespace partita::test {
namespace {

TEST_F(Programs, FemConvergesAtSecondOrder) {
  for (const char* problem : {"poisson", "elasticity"}) {
    const auto error_on = [&](const char* cells) {
      return launch(2, "partita-fem",
                    {"--box", cells, "--problem", problem, "--fixed", "x0", "--verify", "smooth", "--json"})
          .json()["l2_error"]
          .get<double>();
    };
    EXPECT_NEAR(std::log2(error_on("10") / error_on("20")), 2, 0.06) << problem;
  }
}

TEST_F(Programs, FemMultigridIterationsStayFlatWithSizeAndRanks) {
  for (const char* problem : {"poisson", "elasticity"}) {
    const auto iterations = [&](int ranks, const char* cells) {
      return launch(ranks, "partita-fem", {"--box", cells, "--problem", problem, "--fixed", "x0", "--json"})
          .json()["iterations"]
          .get<int>();
    };
    const int baseline = iterations(1, "19");
    EXPECT_LE(iterations(8, "19"), 1.5 * baseline) << problem;
    EXPECT_LE(iterations(2, "39"), 1.5 * baseline) << problem;
  }
}

TEST_F(Programs, FemRefusesBadInputOnce) {
  write("flat.msh", "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n3\n1 0 0 0\n2 1 0 0\n3 2 0 "
                    "0\n$EndNodes\n$Elements\n1\n1 2 0 1 2 3\n$EndElements\n");
  EXPECT_THAT(launch(2, "partita-fem", {"flat.msh"}), is_refused_with("has no area"));
  EXPECT_THAT(launch(2, "partita-fem", {"--box", "2", "--fixed", "wall"}), is_refused_with("1 \"x0\" (2D)"));
  EXPECT_THAT(launch(2, "partita-fem", {"--box", "2", "--output", "u.vtk"}), is_refused_with("must end in .pvtu"));
  EXPECT_THAT(launch(2, "partita-fem", {"--box", "2", "--young", "2"}), is_refused_with("need --problem elasticity"));
  EXPECT_THAT(launch(2, "partita-fem", {"--box", "2", "--problem", "elasticity", "--force", "nan,0,0"}),
              is_refused_with("must be finite"));
}

TEST_F(RealData, EveryMeshHasItsMeasureAndPassesThePatchTest) {
  for (const auto& row : rows_of(data / "meshes/expected.tsv")) {
    for (const int ranks : {1, 2, 3, 4}) {
      for (const char* problem : {"poisson", "elasticity"}) {
        const auto report = launch(ranks, "partita-fem",
                                   {data / "meshes" / row[0], "--problem", problem, "--verify", "linear", "--json"})
                                .json();
        EXPECT_EQ(report["nodes"], std::stoi(row[3])) << row[0];
        EXPECT_NEAR(report["measure"].get<double>() / std::stod(row[8]), 1, 1e-10) << row[0];
        EXPECT_LT(report["max_error"], 1e-6) << row[0];
      }
    }
  }
}

TEST_F(RealData, FreeBoundariesGetTheirExactFluxes) {
  for (const auto& [mesh, group] : {std::pair{"annulus.msh", "inter"},
                                    {"beams.msh", "fixed"},
                                    {"demo.msh", "boundary1"},
                                    {"square_bin_physnames.msh", "5"},
                                    {"square_quad.msh", "leftside"}}) {
    const auto report =
        launch(3, "partita-fem",
               {data / "meshes" / mesh, "--problem", "elasticity", "--fixed", group, "--verify", "linear", "--json"})
            .json();
    EXPECT_LT(report["max_error"], 1e-6) << mesh;
  }
}

}  // namespace
}  // namespace partita::test
