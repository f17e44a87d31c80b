#include "support/testing.hpp"

#include <partita/solvers/jacobi.hpp>
#include <partita/solvers/krylov.hpp>

#include <Eigen/Cholesky>

namespace partita::test {
namespace {

/// Hermitian, diagonally dominant, and badly scaled by `factor`.
template <Scalar T> PartitionedSparseMatrix<T> definite(const Partition& partition, Real<T> factor = 1) {
  std::vector<Triplet<T>> all;
  for (GlobalId i = 0; i < partition.global_size(); ++i) {
    all.push_back({i, i, static_cast<Real<T>>(3 + 20 * noise_of(i)) * factor});
    for (const GlobalId j : {i - 1, i - 7}) {
      if (const T value = random_value<T>(i, j) * factor; j >= 0) {
        all.insert(all.end(), {{i, j, value}, {j, i, conjugate(value)}});
      }
    }
  }
  return matrix_of(partition, partition, all);
}

Matrix diagonal(const Partition& partition, const std::vector<double>& entries) {
  std::vector<Triplet<double>> all;
  for (const auto [i, entry] : std::views::enumerate(entries)) {
    all.push_back({i, i, entry});
  }
  return matrix_of(partition, partition, all);
}

template <class T> class CgOf : public testing::Test {};
TYPED_TEST_SUITE(CgOf, Scalars);

TYPED_TEST(CgOf, MatchesACholeskySolveAndLeavesTheGhostsConsistent) {
  using T = TypeParam;
  const auto a = definite<T>(random_partition(world(), 60, 1));
  const auto b = random_vector<T>(a.rows(), 2);
  const Eigen::VectorX<T> expected = dense(a).llt().solve(Eigen::VectorX<T>::Map(all_values(b).data(), 60));
  const Jacobi jacobi(a);
  const Identity none;
  for (const OperatorRef<T> preconditioner : {OperatorRef<T>(jacobi), OperatorRef<T>(none), OperatorRef<T>(a)}) {
    PartitionedVector<T> x(a.columns());
    const SolveResult result = cg(a, b, x, preconditioner, {.relative_tolerance = 50 * epsilon<T>});
    EXPECT_TRUE(result.converged());
    EXPECT_LE(result.relative_residual, 50 * epsilon<T>);
    EXPECT_EQ(std::ssize(result.history), result.iterations + 1);
    for (LocalId i = 0; const T value : x.local_values()) {
      EXPECT_LE(std::abs(value - expected[a.columns().to_global(i++)]), 200 * epsilon<T>);
    }
  }
}

class Cg : public testing::Test {
protected:
  Matrix a = definite<double>(Partition::uniform(world(), 60));
  Vector b = random_vector<double>(a.rows(), 2);
  Vector x{a.rows()};
};

TEST_F(Cg, ALimitOfTwoIterationsIsReportedWithTheTrueResidual) {
  const SolveResult result = cg(a, b, x, Identity{}, {.max_iterations = 2});
  EXPECT_EQ(result.reason, Reason::iteration_limit);
  EXPECT_EQ(result.iterations, 2);
  Vector r = b;
  a.apply(-1, x, 1, r);
  EXPECT_NEAR(result.residual, norm(r), 1e-14);
  EXPECT_GT(result.relative_residual, 1e-3);
}

TEST_F(Cg, NanInTheRightSideStopsAtOnce) {
  std::vector<double> values(60, 1);
  values.back() = nan;
  const SolveResult result = cg(a, vector_of(values), x);
  EXPECT_EQ(result.reason, Reason::not_finite);
  EXPECT_EQ(result.iterations, 0);
}

TEST_F(Cg, TrivialSystemsTakeTheLeastWork) {
  x.fill(3);
  EXPECT_EQ(cg(a, Vector(a.rows()), x).iterations, 0);
  EXPECT_EQ(norm(x), 0);

  EXPECT_EQ(cg(diagonal(a.rows(), std::vector(60, 1.0)), b, x).iterations, 1);
  EXPECT_THAT(all_values(x), near(all_values(b)));

  a.apply(x, b);
  const SolveResult exact = cg(a, b, x);
  EXPECT_TRUE(exact.converged());
  EXPECT_EQ(exact.iterations, 0);
}

TEST_F(Cg, AnIndefiniteMatrixAndAnImpossibleToleranceHaveTheirOwnReasons) {
  const SolveResult impossible = cg(a, b, x, Jacobi(a), {.relative_tolerance = 1e-25});
  EXPECT_EQ(impossible.reason, Reason::attainable_accuracy);
  EXPECT_LT(impossible.backward_error.value_or(1), 1e-15);
  EXPECT_LT(impossible.iterations, 60);

  const Vector ones = vector_of({1, 1, 1, 1});
  Vector y(ones.partition());
  EXPECT_EQ(cg(diagonal(ones.partition(), {5, -1, 2, -3}), ones, y).reason, Reason::indefinite);
}

TEST_F(Cg, TheScaleOfTheSystemDoesNotMatter) {
  const int iterations = cg(a, b, x, Jacobi(a)).iterations;
  for (const double factor : {0x1p-400, 0x1p400}) {
    const Matrix scaled_a = definite<double>(a.rows(), factor);
    Vector scaled_b = b;
    scale(factor * factor, scaled_b);
    Vector y(a.rows());
    EXPECT_EQ(cg(scaled_a, scaled_b, y, Jacobi(scaled_a)).iterations, iterations);
    scale(1 / factor, y);
    EXPECT_THAT(all_values(y), near(all_values(x)));
  }
}

TEST(ReproducibleCg, GivesTheBitsOfOneRankOnAnyPartition) {
  const auto solve = [](const Partition& partition) {
    const Matrix a = definite<double>(partition);
    Vector x(partition);
    EXPECT_TRUE(cg(a, random_vector<double>(partition, 2), x, Jacobi(a)).converged());
    return all_values(x);
  };
  EXPECT_EQ(solve(random_partition(reproducible_world(), 700, 3)), solve(Partition::uniform(reproducible_self(), 700)));
}

}  // namespace
}  // namespace partita::test
