#include "support/testing.hpp"

#include <partita/sparse/eigen.hpp>
#include <partita/sparse/redistribution.hpp>

namespace partita::test {
namespace {

template <Scalar T> std::vector<Triplet<T>> random_triplets(GlobalId rows, GlobalId columns, int count) {
  std::vector<Triplet<T>> triplets;
  for (int k = 0; k < count; ++k) {
    triplets.push_back({static_cast<GlobalId>(hash_of(k, 1) % rows), static_cast<GlobalId>(hash_of(k, 2) % columns),
                        random_value<T>(k)});
  }
  return triplets;
}

template <class T> class FromTriplets : public testing::Test {};
TYPED_TEST_SUITE(FromTriplets, Scalars);

TYPED_TEST(FromTriplets, RectangularMatricesMatchEigen) {
  using T = TypeParam;
  const auto triplets = random_triplets<T>(12, 30, 2000);
  Eigen::MatrixX<T> expected = Eigen::MatrixX<T>::Zero(12, 30);
  for (const auto& [row, column, value] : triplets) {
    expected(row, column) += value;
  }
  for (const BlockShape block : {BlockShape{}, BlockShape{2, 3}, BlockShape{3, 3}}) {
    const Partition rows = random_partition(world(), 12 / block.rows, 1).with_block_size(block.rows);
    const Partition columns = random_partition(world(), 30 / block.columns, 2).with_block_size(block.columns);
    const auto a = matrix_of(rows, columns, triplets);
    EXPECT_TRUE(dense(a).isApprox(expected, 8 * epsilon<T>));
    EXPECT_NEAR(a.frobenius_norm() / expected.norm(), 1, 8 * epsilon<T>);

    const auto x = random_vector<T>(columns, 1);
    PartitionedVector<T> y(rows);
    a.apply(x, y);
    EXPECT_TRUE(Eigen::VectorX<T>::Map(all_values(y).data(), 12)
                    .isApprox(expected * Eigen::VectorX<T>::Map(all_values(x).data(), 30), 16 * epsilon<T>));
    EXPECT_THAT(message_of([&] { return a.diagonal(); }), HasSubstr("own ids differ"));
  }
}

TEST(SparseMatrix, KeepsExplicitZerosAndGivesItsDiagonal) {
  for (const int block : {1, 2}) {
    const Partition partition = random_partition(world(), 4 / block, 1).with_block_size(block);
    const Matrix a = matrix_of<double>(partition, partition, {{0, 0, 1}, {3, 3, 2}, {3, 0, 0}, {1, 2, 5}, {3, 3, 2}});
    EXPECT_EQ(a.entry_count(), block == 1 ? 4 : 16);
    EXPECT_THAT(all_values(a.diagonal()), ElementsAre(1, 0, 0, 4));
  }
}

TEST(SparseMatrix, AnEntryOutsideIsTheSameErrorOnEveryRank) {
  const Partition partition = Partition::uniform(world(), 5);
  EXPECT_EQ(message_of([&] {
              return Matrix(partition, partition,
                            std::vector<Triplet<double>>(rank() == ranks() - 1 ? 1 : 0, {2, 5, 1}));
            }),
            compose("rank {}: entry (2, 5) is outside the 5 by 5 matrix", ranks() - 1));
}

TEST(SparseMatrix, EigenSeesTheOwnRowsWithoutACopy) {
  const Chain chain;
  const EigenRows rows(chain.matrix);
  EXPECT_EQ(rows.map().valuePtr() == chain.matrix.values().data(), !on_gpu || chain.nodes.own_size() == 0);
  Vector x = vector_of(chain.matrix.columns(), {0, 1, 4, 9, 16});
  x.consistent();
  const Eigen::VectorXd y = rows.map() * Eigen::VectorXd::Map(x.local_values().data(), x.partition().local_size());
  EXPECT_THAT(y, ElementsAreArray(vector_of(chain.nodes, {-1, -2, -2, -2, 7}).own_values()));
}

TEST(MatrixRedistribution, KeepsEveryEntryAndLaterSendsValuesAlone) {
  const auto partition = [](GlobalId nodes, int seed) {
    return random_partition(world(), nodes, seed).with_block_size(2);
  };
  Matrix a = matrix_of(partition(15, 1), partition(10, 2), random_triplets<double>(30, 20, 100));
  const MatrixRedistribution plan(a, partition(15, 3), partition(10, 4));
  Matrix moved = plan(a);
  EXPECT_TRUE(dense(moved) == dense(a));

  a.write_values([](View<double> values) {
    for_each_index("negate", values.size(), KOKKOS_LAMBDA(Offset k) { values[k] *= -1; });
  });
  const Traffic before = traffic();
  plan.update(a, moved);
  EXPECT_LE((traffic() - before).bytes, a.values().size() * sizeof(double));
  EXPECT_TRUE(dense(moved) == dense(a));

  const auto on_root = [](GlobalId nodes) { return Partition::on_one_rank(world(), nodes).with_block_size(2); };
  const Matrix gathered = redistributed(a, on_root(15), on_root(10));
  EXPECT_EQ(gathered.own_triplets().empty(), rank() != 0);
  EXPECT_TRUE(dense(gathered) == dense(a));
}

/// A path whose ids are shuffled, on a uniform partition.
Matrix shuffled_path(GlobalId size) {
  std::vector<GlobalId> path(std::from_range, std::views::iota(0, size));
  std::ranges::shuffle(path, std::mt19937(1));
  std::vector<Triplet<double>> triplets;
  for (const auto [a, b] : path | std::views::pairwise) {
    triplets.insert(triplets.end(), {{a, b, noise_of(a)}, {b, a, noise_of(b)}});
  }
  const Partition partition = Partition::uniform(world(), size);
  return matrix_of(partition, partition, triplets);
}

TEST(MatrixRedistribution, ALocalityOrderNarrowsTheBandAndKeepsTheUsersIds) {
  const Matrix a = shuffled_path(200);
  const Partition ordered = ordered_for_locality(a);
  const Matrix b = redistributed(a, ordered, ordered);
  EXPECT_TRUE(dense(b) == dense(a));
  for (LocalId row = 0; row < ordered.own_size(); ++row) {
    for (const LocalId column : b.pattern().columns_in(b.pattern().row(row))) {
      EXPECT_TRUE(column >= ordered.own_size() || std::abs(column - row) == 1);
    }
  }
  const Matrix contiguous = renumbered(b);
  EXPECT_TRUE(contiguous.rows().is_contiguous());
  Vector y(ordered);
  Vector z(contiguous.rows());
  b.apply(random_vector<double>(ordered, 1), y);
  contiguous.apply(renumbered(random_vector<double>(ordered, 1)), z);
  EXPECT_EQ(z.own_values(), y.own_values());
}

TEST(MatrixRedistribution, AGraphPartitionLeavesFewGhosts) {
  if (!has_metis) {
    GTEST_SKIP() << "needs METIS";
  }
  const Matrix a = shuffled_path(700);
  const Partition parts = partitioned_by_graph(a);
  EXPECT_LE(redistributed(a, parts, parts).columns().ghost_size(), 6);
}

}  // namespace
}  // namespace partita::test
