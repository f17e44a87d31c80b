#include "support/testing.hpp"

#include <partita/gallery/box.hpp>
#include <partita/solvers/null_space.hpp>

#include <Eigen/Cholesky>

namespace partita::test {
namespace {

TEST(Gallery, MatricesAreDefiniteAndTheSameOnAnyRanks) {
  for (const auto build : {gallery::poisson, gallery::elasticity, gallery::convection}) {
    for (const int dimension : {1, 2, 3}) {
      const Eigen::MatrixXd a = dense(build(world(), {.nodes = 4, .dimension = dimension}));
      EXPECT_EQ(a == a.transpose(), build != gallery::convection);
      EXPECT_EQ((a + a.transpose()).llt().info(), Eigen::Success);
      EXPECT_TRUE(a == dense(build(reproducible_self(), {.nodes = 4, .dimension = dimension})));
    }
  }
  EXPECT_THAT(message_of([] { return gallery::poisson(world(), {.nodes = 100'000}); }), HasSubstr("would take"));
}

TEST(Gallery, AFreeBlockAnnihilatesItsRigidBodyModes) {
  for (const int dimension : {1, 2, 3}) {
    const gallery::Box box{.nodes = 5, .dimension = dimension, .is_fixed = false};
    const Matrix a = gallery::elasticity(world(), box);
    const std::vector<Vector> modes = rigid_body_modes(gallery::coordinates(world(), box));
    EXPECT_EQ(modes.size(), dimension * (dimension + 1) / 2);
    EXPECT_NO_THROW(NullSpace<double>{modes});
    Vector force(a.rows());
    for (const Vector& mode : modes) {
      a.apply(mode, force);
      EXPECT_LT(norm(force), 1e-15 * a.frobenius_norm());
    }
  }
}

TEST(Gallery, TheBoundaryOfABoxIsItsSides) {
  for (const auto& [dimension, facets] : {std::pair{1, 2}, {2, 12}, {3, 54}}) {
    const Mesh mesh = gallery::mesh(world(), {.nodes = 4, .dimension = dimension});
    EXPECT_EQ(all_reduce(world(), boundary_of(mesh).facets.cell_count(), Op::sum), facets);
    EXPECT_THAT(mesh.nodes_in("x1"),
                testing::Each(testing::Truly([&](LocalId node) { return mesh.points[node][0] == 1; })));
    EXPECT_EQ(mesh.nodes_in("2"), mesh.nodes_in("x1"));
    for (const MeshGroup& side : mesh.groups) {
      EXPECT_EQ(all_reduce(world(), boundary_of(mesh, side.name).facets.cell_count(), Op::sum),
                facets / (2 * dimension));
    }
  }
}

}  // namespace
}  // namespace partita::test
