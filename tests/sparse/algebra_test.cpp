#include "support/testing.hpp"

#include <partita/sparse/algebra.hpp>
#include <partita/sparse/matrix_product.hpp>

namespace partita::test {
namespace {

/// The pattern depends on `seed`, and the values on `version` too.
template <Scalar T>
PartitionedSparseMatrix<T> random_matrix(const Partition& rows, const Partition& columns, int seed, int version = 0) {
  std::vector<Triplet<T>> all;
  for (GlobalId k = 0; k < 3 * rows.global_size(); ++k) {
    all.push_back(
        {k / 3, static_cast<GlobalId>(hash_of(seed, k) % columns.global_size()), random_value<T>(seed, version, k)});
  }
  return matrix_of(rows, columns, all);
}

template <class T> class AlgebraOf : public testing::Test {};
using RealAndComplex = testing::Types<double, std::complex<float>>;
TYPED_TEST_SUITE(AlgebraOf, RealAndComplex);

TYPED_TEST(AlgebraOf, ProductsMatchDenseOnesAndCanBeRepeated) {
  using T = TypeParam;
  for (const auto [size, modes] : {BlockShape{1, 1}, BlockShape{3, 6}, BlockShape{2, 3}, BlockShape{9, 1}}) {
    const Partition fine = random_partition(world(), 14, 1).with_block_size(size);
    const Partition coarse = random_partition(world(), 5, 2).with_block_size(modes);
    MatrixProduct<T> product(random_matrix<T>(fine, fine, 1), random_matrix<T>(fine, coarse, 2));
    GalerkinProduct<T> triple(random_matrix<T>(fine, fine, 1), random_matrix<T>(fine, coarse, 2));
    for (const int version : {0, 1}) {
      const auto a = random_matrix<T>(fine, fine, 1, version);
      const auto p = random_matrix<T>(fine, coarse, 2, version);
      if (version == 1) {
        product.update(a, p);
        triple.update(a, p);
      }
      const auto promoted = [](const auto& matrix) {
        return Eigen::MatrixX<Promoted<T>>(dense(matrix).template cast<Promoted<T>>());
      };
      const Eigen::MatrixX<Promoted<T>> ap = promoted(a).lazyProduct(promoted(p));
      EXPECT_TRUE(promoted(product.result()).isApprox(ap, 10 * epsilon<T>));
      EXPECT_TRUE(promoted(triple.result()).isApprox(promoted(p).adjoint().lazyProduct(ap).eval(), 10 * epsilon<T>));
    }
  }
}

/// Rows that hold `width` columns near their own place.
template <Scalar T>
PartitionedSparseMatrix<T> banded(const Partition& rows, const Partition& columns, int width, int version) {
  std::vector<Triplet<T>> mine;
  for (const GlobalId row : rows.own_nodes()) {
    const GlobalId place = row * columns.global_size() / rows.global_size();
    for (int k = 0; k < (row % 11 == 0 ? 0 : width); ++k) {
      const auto step = static_cast<GlobalId>(k == 0 ? 0 : hash_of(row, k) % (3U * width));
      mine.push_back({row, (place + step) % columns.global_size(), random_value<T>(version, row, k)});
    }
  }
  return {rows, columns, mine};
}

template <class T> class TilesOf : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(TilesOf, Reals);

TYPED_TEST(TilesOf, ACoarseningGalerkinProductHasThePatternAndValuesOfTwoProducts) {
  using T = TypeParam;
  // The widths give tiles of one strip, of several, and too wide for tiles.
  for (const auto& [size, width] : {std::pair{12'000, 2}, {2'000, 25}, {2'400, 110}}) {
    const Partition fine = Partition::uniform(world(), size);
    const Partition coarse = Partition::uniform(world(), size / 6);
    const auto a_of = [&](int version) {
      return add(1, identity_matrix<T>(fine), 1, banded<T>(fine, fine, 5, version));
    };
    GalerkinProduct<T> product(a_of(0), banded<T>(fine, coarse, width, 0));
    const auto p = banded<T>(fine, coarse, width, 1);
    product.update(a_of(1), p);
    const auto expected = multiply(transpose(p), multiply(a_of(1), p));
    EXPECT_EQ(product.result().entry_count(), expected.entry_count());
    EXPECT_LE(add(1, product.result(), -1, expected).frobenius_norm(), 10 * epsilon<T> * expected.frobenius_norm());
  }
}

TEST(Algebra, APlanRefusesTheSamePatternInOtherBlocks) {
  const Partition nodes = Partition::uniform(world(), 4);
  const Matrix plain = identity_matrix<double>(nodes);
  const Matrix blocked = identity_matrix<double>(nodes.with_block_size(3));
  MatrixProduct<double> product(plain, plain);
  EXPECT_THAT(message_of<LocalError>([&] { product.update(blocked, blocked); }), HasSubstr("was planned for"));
}

TEST(Algebra, MatricesThatShareStorageAreWrittenApart) {
  const Matrix a = identity_matrix<double>(Partition::uniform(world(), 4));
  Matrix b(a.rows(), a.columns(), a.local());
  scale(2, b);
  EXPECT_EQ(a.frobenius_norm(), 2);
  EXPECT_EQ(b.frobenius_norm(), 4);
}

TYPED_TEST(AlgebraOf, SumsScalingsAndNormsMatchDenseOnes) {
  using T = TypeParam;
  const Partition ids = random_partition(world(), 9, 3).with_block_size(2);
  auto a = random_matrix<T>(ids, ids, 1);
  Eigen::MatrixX<T> expected = dense(a);
  for (const int seed : {1, 2}) {
    const auto b = random_matrix<T>(ids, ids, seed, 1);
    a = add(2, a, -3, b);
    expected = T{2} * expected - T{3} * dense(b);
  }
  const auto factors = random_vector<T>(ids, 4);
  shift(a, 5);
  scale_rows(factors, a);
  scale_columns(a, factors);
  expected.diagonal().array() += T{5};
  expected = column_of(factors).asDiagonal() * expected * column_of(factors).asDiagonal();
  EXPECT_TRUE(dense(a).isApprox(expected));
  EXPECT_NEAR(norm_1(a), expected.cwiseAbs().colwise().sum().maxCoeff(), 100 * epsilon<T>);
  EXPECT_NEAR(norm_inf(a), expected.cwiseAbs().rowwise().sum().maxCoeff(), 100 * epsilon<T>);
}

TEST(Algebra, ASubmatrixHasTheChosenRowsAndColumns) {
  const Partition ids = Partition::uniform(world(), 6).with_block_size(2);
  const auto every = [&](int step) {
    return SubPartition(
        ids, std::vector(std::from_range, std::views::iota(0, ids.own_size()) | std::views::filter([&](LocalId i) {
                                            return ids.to_global(i) % step == 0;
                                          })));
  };
  const Matrix a = random_matrix<double>(ids, ids, 1);
  EXPECT_TRUE(dense(submatrix(a, every(2), every(3))) == dense(a)(Eigen::seqN(0, 6, 2), Eigen::seqN(0, 4, 3)));
}

TEST(Algebra, TheChainIsTheSquareOfItsDifferences) {
  const Chain chain;
  std::vector<Triplet<double>> all;
  for (GlobalId e = 0; e < 4; ++e) {
    all.insert(all.end(), {{e, e, -1}, {e, e + 1, 1}});
  }
  const Matrix d = matrix_of(Partition::uniform(world(), 4), chain.nodes, all);
  Vector y = vector_of(chain.nodes, {1, 1, 1, 1, 1});
  d.apply_transpose(2, vector_of({1, 2, 3, 4}), 3, y);
  EXPECT_THAT(all_values(y), ElementsAre(1, 1, 1, 1, 11));
  y.fill(nan);
  d.apply_transpose(1, vector_of({1, 2, 3, 4}), 0, y);
  EXPECT_THAT(all_values(y), ElementsAre(-1, -1, -1, -1, 4));
  EXPECT_TRUE(dense(multiply(transpose(d), d)) == dense(chain.matrix));
  EXPECT_THAT(message_of([&] { return multiply(d, d); }), HasSubstr("a factor's columns"));
}

}  // namespace
}  // namespace partita::test
