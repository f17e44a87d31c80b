#include "support/testing.hpp"

#include <partita/gallery/box.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/solvers/multigrid/amg.hpp>
#include <partita/sparse/algebra.hpp>
#include <partita/sparse/redistribution.hpp>

namespace partita::test {
namespace {

/// Seven-point diffusion on 16^3 nodes within fixed walls. `conductance(i, j, axis)` is that of an edge.
Matrix diffusion(const std::function<double(GlobalId, GlobalId, int)>& conductance) {
  const Partition nodes = Partition::uniform(world(), 4096);
  std::vector<Triplet<double>> triplets;
  for (const GlobalId i : nodes.own_nodes()) {
    for (int axis = 0, stride = 1; axis < 3; ++axis, stride *= 16) {
      for (const int step : {-1, 1}) {
        const GlobalId j = Range{.end = 16}.contains(i / stride % 16 + step) ? i + step * stride : i;
        triplets.push_back({i, i, conductance(i, j, axis)});
        triplets.push_back({i, j, i == j ? 0 : -conductance(i, j, axis)});
      }
    }
  }
  return {nodes, nodes, triplets};
}

Matrix with_stiff_inclusion() {
  const auto is_inside = [](GlobalId i) {
    return std::ranges::all_of(std::array{i % 16, i / 16 % 16, i / 256}, [](GlobalId k) { return 5 <= k && k < 11; });
  };
  return diffusion([&](GlobalId i, GlobalId j, int) { return is_inside(i) && is_inside(j) ? 1e8 : 1; });
}

template <Scalar T>
int iterations(const PartitionedSparseMatrix<T>& a, const Amg<T>& amg, const SolveOptions<T>& options = {}) {
  PartitionedVector<T> b(a.rows());
  a.apply(random_vector<T>(a.rows(), 1), b);
  PartitionedVector<T> x(a.rows());
  const SolveResult result = cg(a, b, x, amg, options);
  EXPECT_TRUE(result.converged()) << to_string(result.reason);
  return result.iterations;
}

template <class T> class MultigridOf : public testing::Test {};
TYPED_TEST_SUITE(MultigridOf, Scalars);

TYPED_TEST(MultigridOf, ConvergesQuicklyAndEndsOnOneRank) {
  const auto a = converted<TypeParam>(gallery::poisson(world(), {.nodes = 60, .dimension = 2}));
  const Amg amg(a);
  EXPECT_LT(iterations(a, amg), 16);
  const AmgSummary summary = amg.summary();
  EXPECT_EQ(summary.levels.front().rows, 3600);
  EXPECT_EQ(summary.levels.back().ranks, 1);
  EXPECT_LT(summary.operator_complexity(), 1.3);
  EXPECT_THAT(to_string(summary), HasSubstr("single precision"));
}

TEST(Multigrid, TheDefaultPrecisionDoesAsWellAsDouble) {
  const Matrix plain = diffusion([](GlobalId, GlobalId, int) { return 1; });
  const std::vector<std::tuple<std::string, Matrix, double, bool>> cases{
      {"huge", converted<double>(plain, 1e40), 1e-8, true},
      {"tiny", converted<double>(plain, 1e-40), 1e-8, true},
      {"negative", converted<double>(plain, -1), 1e-8, true},
      {"jumps", with_stiff_inclusion(), 1e-12, false},
      {"anisotropy", diffusion([](GlobalId, GlobalId, int axis) { return axis == 1 ? 1e3 : 1; }), 1e-8, true},
      {"tight", plain, 1e-12, true}};
  for (const auto& [name, a, tolerance, is_single] : cases) {
    const Amg amg(a);
    EXPECT_EQ(amg.summary().is_single_precision, is_single) << name;
    const int full = iterations(a, Amg(a, {.precision = Precision::full}), {.relative_tolerance = tolerance});
    EXPECT_LE(iterations(a, amg, {.relative_tolerance = tolerance}), full) << name;
    EXPECT_LT(full, 25) << name;
  }
}

TEST(Multigrid, RotationsHelpAClampedBody) {
  const gallery::Box box{.nodes = 12};
  const Matrix a = gallery::elasticity(world(), box);
  EXPECT_LT(iterations(a, Amg<double>(a, rigid_body_modes(gallery::coordinates(world(), box)))), iterations(a, Amg(a)));
}

TEST(Multigrid, CopesWithASingularMatrix) {
  const gallery::Box box{.nodes = 30, .dimension = 2, .is_fixed = false};
  const std::vector<Vector> modes = rigid_body_modes(gallery::coordinates(world(), box));
  const NullSpace<double> null_space(modes);
  const Matrix a = gallery::elasticity(world(), box);
  EXPECT_LT(iterations(a, Amg<double>(a, modes), {.null_space = &null_space}), 20);
  const Matrix scalar = gallery::poisson(world(), box);
  EXPECT_LT(iterations(scalar, Amg(scalar)), 20);
}

TEST(Multigrid, CopesWithScatteredRowsAndWithNoCouplingsAtAll) {
  const Partition scattered = random_partition(world(), 1600, 1);
  const Matrix a = redistributed(gallery::poisson(world(), {.nodes = 40, .dimension = 2}), scattered, scattered);
  EXPECT_LT(iterations(a, Amg(a)), 25);
  const Matrix diagonal = identity_matrix(scattered, 3.0);
  EXPECT_LE(iterations(diagonal, Amg(diagonal)), 2);
}

TEST(Multigrid, FrozenRefreshedOrRebuiltItSolvesTheNewMatrix) {
  Matrix a = gallery::poisson(world(), {.nodes = 12});
  const Vector b = random_vector<double>(a.rows(), 1);
  const auto solution = [&](const Amg<double>& amg) {
    Vector x(a.rows());
    EXPECT_TRUE(cg(a, b, x, amg, {.relative_tolerance = 1e-12}).converged());
    return column_of(x);
  };
  Amg amg(a);
  const Eigen::VectorXd half = solution(amg) / 2;
  scale(2, a);
  EXPECT_TRUE(solution(amg).isApprox(half, 1e-10));
  amg.refresh(a);
  EXPECT_TRUE(solution(amg).isApprox(half, 1e-10));
  EXPECT_TRUE(solution(Amg(a)).isApprox(half, 1e-10));

  shift(a, 30);
  const int frozen = iterations(a, amg);
  amg.refresh(a);
  EXPECT_LT(iterations(a, amg), frozen / 2);
  EXPECT_THAT(message_of([&] { amg.refresh(identity_matrix<double>(a.rows())); }), HasSubstr("another pattern"));
}

TEST(Multigrid, AToleranceThatRoundingForbidsStopsPromptlyWithItsBackwardError) {
  const Matrix a = with_stiff_inclusion();
  const Amg amg(a);
  const Vector b = constant_modes(a.rows()).front();
  for (const Method method : methods) {
    Vector x(a.rows());
    const SolveResult result = method(a, b, x, amg, {.relative_tolerance = 1e-12});
    EXPECT_EQ(result.reason, Reason::attainable_accuracy) << method.name;
    EXPECT_LT(result.backward_error.value_or(1), 1e-15) << method.name;
    EXPECT_LT(result.iterations, 150) << method.name;
  }
}

}  // namespace
}  // namespace partita::test
