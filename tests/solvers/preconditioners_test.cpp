#include "support/testing.hpp"

#include <partita/gallery/box.hpp>
#include <partita/solvers/automatic.hpp>
#include <partita/solvers/block_jacobi.hpp>
#include <partita/solvers/chebyshev.hpp>
#include <partita/solvers/field_split.hpp>
#include <partita/solvers/subdomains.hpp>
#include <partita/sparse/algebra.hpp>

namespace partita::test {
namespace {

template <Scalar T>
int iterations(Method method, const PartitionedSparseMatrix<T>& a, OperatorArgument<T> preconditioner) {
  PartitionedVector<T> x(a.rows());
  const SolveResult result = method(a, random_vector<T>(a.rows(), 1), x, preconditioner, {.relative_tolerance = 1e-4});
  EXPECT_TRUE(result.converged()) << to_string(result.reason);
  return result.iterations;
}

template <class T> class PreconditionersOf : public testing::Test {};
TYPED_TEST_SUITE(PreconditionersOf, Scalars);

TYPED_TEST(PreconditionersOf, EachDoesBetterThanJacobi) {
  using T = TypeParam;
  const auto a = converted<T>(gallery::elasticity(world(), {.nodes = 9, .dimension = 2}));
  const int baseline = iterations(cg, a, Jacobi(a));
  EXPECT_LT(iterations(cg, a, ChebyshevIteration(a)), baseline / 2);
  EXPECT_LT(iterations(cg, a, GaussSeidel(a)), baseline);
  EXPECT_LT(iterations(cg, a, Schwarz(a)), baseline);
  EXPECT_LT(iterations(gmres, a, Schwarz(a, {.restricted = true})), baseline);
  EXPECT_EQ(iterations(cg, a, Direct(a)), 1);
  EXPECT_EQ(iterations(cg, a, Schwarz(a, {.overlap = 8, .factorization = Factorization::complete})), 1);
}

TEST(Preconditioners, BlockJacobiInvertsBlocksWhoseDiagonalIsZero) {
  const Partition ids = random_partition(world(), 2, 1).with_block_size(2);
  const Matrix a = matrix_of<double>(ids, ids, {{0, 1, 2}, {1, 0, 4}, {2, 2, 1}, {2, 3, 1}, {3, 3, 2}, {0, 3, 9}});
  Vector y(ids);
  BlockJacobi(a).apply(vector_of(ids, {2, 2, 3, 4}), y);
  EXPECT_THAT(all_values(y), near({0.5, 1, 1, 2}));
}

TEST(Preconditioners, AZeroPivotIsNamed) {
  const Partition ids = Partition::uniform(world(), 3);
  const Matrix a = matrix_of<double>(ids, ids, {{0, 0, 1}, {1, 0, 1}, {2, 2, 1}});
  EXPECT_THAT(message_of([&] { return GaussSeidel(a); }), HasSubstr("row 1 has a zero on the diagonal"));
  EXPECT_THAT(message_of([&] { return BlockJacobi(a); }), HasSubstr("node 1 is singular"));
  EXPECT_THAT(message_of([&] { return Direct(a); }), HasSubstr("singular"));
}

TEST(Preconditioners, ExactBlocksOfATriangularSystemSolveItAtOnce) {
  const Partition ids = random_partition(world(), 4, 1).with_block_size(2);
  std::vector<SubPartition> fields;
  for (const int component : {0, 1}) {
    fields.emplace_back(ids, std::vector(std::from_range, std::views::iota(0, ids.own_size()) |
                                                              std::views::drop(component) | std::views::stride(2)));
  }
  std::vector<Triplet<double>> all;
  for (GlobalId node = 0; node < 4; ++node) {
    all.insert(all.end(), {{2 * node, 2 * node, 2}, {2 * node + 1, 2 * node + 1, -3}, {2 * node + 1, 6 - 2 * node, 1}});
  }
  const Matrix a = matrix_of(ids, ids, all);
  const std::vector<Operator<double>> inverses{Jacobi(submatrix(a, fields[0], fields[0])),
                                               Direct(submatrix(a, fields[1], fields[1]))};
  EXPECT_EQ(iterations(gmres, a, FieldSplit(a, fields, inverses, Blocks::lower)), 1);
  EXPECT_EQ(iterations(gmres, a, FieldSplit(a, fields, inverses, Blocks::upper)), 2);
  EXPECT_EQ(iterations(gmres, a, FieldSplit(a, fields, inverses)), 2);

  Matrix doubled = a;
  scale(2, doubled);
  Jacobi first(submatrix(a, fields[0], fields[0]));
  Jacobi second(submatrix(a, fields[1], fields[1]));
  FieldSplit split(a, fields, {std::ref(first), std::cref(second)}, Blocks::lower);
  first = Jacobi(submatrix(doubled, fields[0], fields[0]));
  second = Jacobi(submatrix(doubled, fields[1], fields[1]));
  EXPECT_EQ(iterations(gmres, doubled, split), 2);
  split.refresh(doubled);
  EXPECT_EQ(iterations(gmres, doubled, split), 1);
  EXPECT_THAT(message_of([&] { return FieldSplit(a, {fields[0], fields[0]}, inverses); }),
              HasSubstr("must lie in one"));
}

/// Pairs that swap, each tied to the next. A neighbour's first row has no entry in this rank's subdomain.
Matrix swapping_pairs() {
  const Partition ids = Partition::from_count(world(), 2);
  const GlobalId first = ids.to_global(0);
  return {ids, ids,
          std::vector<Triplet<double>>{
              {first, first + 1, 1}, {first + 1, first, 1}, {first + 1, (first + 2) % ids.global_size(), 0.25}}};
}

TEST(Overlap, MayCutOffAWholeRow) {
  const Matrix a = swapping_pairs();
  const Schwarz<double> schwarz(a, {.factorization = Factorization::complete, .restricted = true});
  EXPECT_LE(iterations<double>(gmres, a, schwarz), 2 * ranks());
}

TEST(Automatic, StaysWithCgWhenNoOtherPreconditionerIsLeft) {
  const Matrix a = gallery::poisson(world(), {.nodes = 400, .dimension = 1});
  Vector x(a.rows());
  const AutomaticResult result =
      solve(a, random_vector<double>(a.rows(), 1), x, {}, {.preconditioner = Preconditioner::jacobi});
  EXPECT_TRUE(result.solve.converged());
  EXPECT_GT(result.solve.iterations, 300);
  EXPECT_EQ(result.method.name, "cg");
}

TEST(Automatic, GivesMinresNoIndefinitePreconditioner) {
  const Partition ids = Partition::uniform(world(), 2);
  const Matrix a = matrix_of<double>(ids, ids, {{0, 0, 1}, {1, 1, -2}});
  Vector x(ids);
  const AutomaticResult result = solve(a, vector_of(ids, {1, 1}), x, {}, {.method = minres});
  EXPECT_EQ(result.preconditioner, Preconditioner::none);
  EXPECT_THAT(all_values(x), near({1, -0.5}));
}

TEST(Automatic, ChoosesByTheMatrixAndMovesOnWhenAChoiceFails) {
  const auto choices_for = [](const Matrix& a, const Vector& b) {
    std::vector<std::string> said;
    Vector x(a.rows());
    const AutomaticResult result =
        solve(a, b, x, {}, {.explain = [&](std::string_view text) { said.emplace_back(text); }});
    EXPECT_TRUE(result.solve.converged());
    EXPECT_EQ(std::ssize(result.solve.history), result.solve.iterations + 1);
    return said;
  };
  using testing::StartsWith;
  Matrix a = gallery::poisson(world(), {.nodes = 72, .dimension = 2});
  const Vector b = random_vector<double>(a.rows(), 1);
  EXPECT_THAT(choices_for(a, b), ElementsAre(StartsWith("cg with amg")));
  EXPECT_THAT(choices_for(gallery::convection(world(), {.nodes = 72, .dimension = 2}), b),
              ElementsAre(StartsWith("gmres with amg")));
  shift(a, -0.1);
  EXPECT_THAT(choices_for(a, b), testing::Contains(StartsWith("gmres with amg: cg with amg stopped (indefinite)")));
}

TEST(Automatic, FindsAPositivePreconditionerForMinresOnANegativeMatrix) {
  Matrix a = gallery::poisson(world(), {.nodes = 18});
  scale(-1, a);
  Vector x(a.rows());
  EXPECT_TRUE(solve(a, random_vector<double>(a.rows(), 1), x, {}, {.method = minres}).solve.converged());
}

}  // namespace
}  // namespace partita::test
