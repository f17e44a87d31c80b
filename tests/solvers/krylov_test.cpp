#include "support/testing.hpp"

#include <partita/solvers/jacobi.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/sparse/algebra.hpp>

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

template <class T> class KrylovOf : public testing::Test {};
TYPED_TEST_SUITE(KrylovOf, Scalars);

TYPED_TEST(KrylovOf, EveryMethodMatchesACholeskySolveAndLeavesTheGhostsConsistent) {
  using T = TypeParam;
  const auto a = definite<T>(random_partition(world(), 60, 1));
  const auto b = random_vector<T>(a.rows(), 2);
  const Eigen::VectorXcd expected = Eigen::MatrixXcd(dense(a).template cast<Complex>())
                                        .llt()
                                        .solve(Eigen::VectorXcd(column_of(b).template cast<Complex>()));
  const Jacobi jacobi(a);
  const Identity none;
  for (const Method method : methods) {
    for (const OperatorRef<T> preconditioner : {OperatorRef<T>(jacobi), OperatorRef<T>(none), OperatorRef<T>(a)}) {
      PartitionedVector<T> x(a.columns());
      const SolveResult result = method(a, b, x, preconditioner, {.relative_tolerance = 50 * epsilon<T>});
      EXPECT_TRUE(result.converged()) << method.name;
      EXPECT_LE(result.relative_residual, 50 * epsilon<T>);
      EXPECT_EQ(std::ssize(result.history), result.iterations + 1);
      for (LocalId i = 0; const T value : x.local_values()) {
        EXPECT_LE(std::abs(Complex(value) - expected[a.columns().to_global(i++)]), 200 * epsilon<T>);
      }
    }
  }
}

TYPED_TEST(KrylovOf, TheGeneralMethodsSolveANonHermitianSystem) {
  using T = TypeParam;
  auto a = definite<T>(Partition::uniform(world(), 60));
  scale_rows(PartitionedVector<T>(a.rows(), KOKKOS_LAMBDA(GlobalId id) { return T{2} + random_value<T>(id); }), a);
  for (const Method method : {gmres, fgmres, bicgstab}) {
    PartitionedVector<T> x(a.rows());
    const SolveResult result = method(a, random_vector<T>(a.rows(), 2), x, Jacobi(a), {.restart = 5});
    EXPECT_TRUE(result.converged()) << method.name;
    EXPECT_LT(result.iterations, 15) << method.name;
  }
}

class Cg : public testing::Test {
protected:
  Matrix a = definite<double>(Partition::uniform(world(), 60));
  Vector b = random_vector<double>(a.rows(), 2);
  Vector x{a.rows()};
};

class EveryMethod : public Cg, public testing::WithParamInterface<Method> {
protected:
  Method method = GetParam();
};
INSTANTIATE_TEST_SUITE_P(Krylov, EveryMethod, testing::ValuesIn(methods),
                         [](const auto& each) { return std::string(each.param.name); });

TEST_P(EveryMethod, ALimitOfTwoIterationsIsReportedWithTheTrueResidual) {
  std::vector<double> seen;
  const SolveResult result = method(
      a, b, x, Identity{}, {.max_iterations = 2, .monitor = [&](int, double residual) { seen.push_back(residual); }});
  EXPECT_EQ(result.reason, Reason::iteration_limit);
  EXPECT_EQ(result.iterations, 2);
  Vector r = b;
  a.apply(-1, x, 1, r);
  EXPECT_NEAR(result.residual, norm(r), 1e-14);
  EXPECT_NEAR(result.history.back(), norm(r), 1e-13);
  EXPECT_EQ(seen, result.history);
  EXPECT_GT(result.relative_residual, 1e-3);
}

TEST_P(EveryMethod, NanInTheRightSideStopsAtOnce) {
  std::vector<double> values(60, 1);
  values.back() = nan;
  const SolveResult result = method(a, vector_of(values), x);
  EXPECT_EQ(result.reason, Reason::not_finite);
  EXPECT_EQ(result.iterations, 0);
}

TEST_P(EveryMethod, TrivialSystemsTakeTheLeastWork) {
  x.fill(3);
  EXPECT_EQ(method(a, Vector(a.rows()), x).iterations, 0);
  EXPECT_EQ(norm(x), 0);

  EXPECT_EQ(method(diagonal(a.rows(), std::vector(60, 1.0)), b, x).iterations, 1);
  EXPECT_THAT(all_values(x), near(all_values(b)));

  a.apply(x, b);
  const SolveResult exact = method(a, b, x);
  EXPECT_TRUE(exact.converged());
  EXPECT_EQ(exact.iterations, 0);
}

TEST_P(EveryMethod, ANullSpaceIsKeptOutAndAnIncompatibleRightSideReported) {
  const Chain chain;
  const NullSpace<double> constants(constant_modes(chain.nodes));
  const Jacobi jacobi(chain.matrix);
  Vector u = vector_of(chain.nodes, {1, 1, 1, 1, 1});
  EXPECT_TRUE(method(chain.matrix, vector_of(chain.nodes, {-1, 0, 0, 0, 1}), u, jacobi, {.null_space = &constants})
                  .converged());
  EXPECT_THAT(all_values(u), near({-2, -1, 0, 1, 2}));

  const Vector pull = vector_of(chain.nodes, {0, 0, 0, 0, 1});
  EXPECT_EQ(method(chain.matrix, pull, u, jacobi, {.null_space = &constants}).reason, Reason::incompatible);
  EXPECT_TRUE(
      method(chain.matrix, pull, u, jacobi, {.null_space = &constants, .project_right_side = true}).converged());
  EXPECT_THAT(all_values(u), near({-0.8, -0.6, -0.2, 0.4, 1.2}));
  EXPECT_FALSE(method(chain.matrix, pull, u, jacobi, {.max_iterations = 50}).converged());
  Vector level(chain.nodes);
  level.fill(0.7);
  EXPECT_TRUE(
      method(chain.matrix, level, u, jacobi, {.null_space = &constants, .project_right_side = true}).converged());
  EXPECT_EQ(norm(u), 0);
  const Vector overflowing = vector_of(chain.nodes, {1.5e308, 1.5e308, 1.5e308, 1.5e308, 0});
  EXPECT_EQ(method(chain.matrix, overflowing, u, jacobi, {.null_space = &constants, .project_right_side = true}).reason,
            Reason::not_finite);
}

TEST_P(EveryMethod, AWorkspaceSparesTheSecondSolveItsVectors) {
  const Partition large = Partition::uniform(world(), 20'000 * GlobalId{ranks()});
  const Vector ones = constant_modes(large).front();
  Vector y(large);
  Workspace<double> workspace;
  const auto solve = [&] {
    y.fill(0);
    EXPECT_TRUE(method(Identity{}, ones, y, Identity{}, {.workspace = &workspace}).converged());
  };
  EXPECT_GT(peak_bytes(solve), 160'000);
  EXPECT_LT(peak_bytes(solve), 160'000);
}

TEST(Krylov, MinresSolvesAnIndefiniteSystemAndAShortGmresStagnatesOnARotation) {
  const Vector first = vector_of({1, 0, 0, 0});
  Vector x(first.partition());
  EXPECT_TRUE(minres(diagonal(x.partition(), {5, -1, 2, -4}), vector_of({1, 1, 1, 1}), x).converged());
  EXPECT_THAT(all_values(x), near({0.2, -1, 0.5, -0.25}));

  const Matrix rotation = matrix_of<double>(x.partition(), x.partition(), {{1, 0, 1}, {2, 1, 1}, {3, 2, 1}, {0, 3, 1}});
  x.fill(0);
  EXPECT_EQ(gmres(rotation, first, x, Identity{}, {.restart = 2}).reason, Reason::stagnated);
  EXPECT_EQ(bicgstab(rotation, first, x).reason, Reason::breakdown);
  EXPECT_EQ(gmres(rotation, first, x).iterations, 4);
}

TEST_F(Cg, ServesFgmresAsAnInnerSolve) {
  struct Inner {
    void apply(const Vector& r, Vector& z) const {
      z.fill(0);
      static_cast<void>(cg(*matrix, r, z, Identity{}, {.relative_tolerance = 0.05}));
    }
    const Matrix* matrix;
  };
  const SolveResult result = fgmres(a, b, x, Inner{&a});
  EXPECT_TRUE(result.converged());
  EXPECT_LE(result.iterations, 7);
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

TEST_F(Cg, AnOperatorMayAssignItsOutputOrHaveAMemberNamedScaling) {
  struct Assigning {
    void apply(const Vector& r, Vector& z) const {
      Vector product(rows);
      matrix->apply(r, product);
      z = product;
    }
    const Matrix* matrix;
    Partition rows;
  };
  EXPECT_TRUE(cg(Assigning{&a, a.rows().with_ghosts({})}, b, x).converged());

  struct Counting {
    void apply(const Vector& r, Vector& z) const {
      ++*calls;
      copy(r, z);
    }
    const Vector& scaling() const { return *unrelated; }
    int* calls;
    const Vector* unrelated;
  };
  int calls = 0;
  x.fill(0);
  const SolveResult result = cg(a, b, x, Counting{&calls, &b});
  EXPECT_TRUE(result.converged());
  EXPECT_GE(calls, result.iterations);
}

}  // namespace
}  // namespace partita::test
