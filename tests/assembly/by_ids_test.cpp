#include "support/testing.hpp"

#include <partita/assembly/additions.hpp>
#include <partita/assembly/from_csr.hpp>
#include <partita/assembly/triplet_plan.hpp>

namespace partita::test {
namespace {

bool is_last() { return rank() == ranks() - 1; }

TEST(Additions, ReachRowsThatTheRankNeverTouches) {
  Chain chain;
  Vector b = vector_of(chain.nodes, {1, 1, 1, 1, 1});
  VectorAdditions<double> loads;
  MatrixAdditions<double> blocks;
  if (is_last()) {
    loads.add(0, 5);
    loads.add(-1, 7);
    blocks.add({0, -1, 1}, {0, -1, 1}, Eigen::Matrix3d::Constant(2));
  }
  loads.add_to(b);
  blocks.add_to(chain.matrix);
  EXPECT_THAT(all_values(b), ElementsAre(6, 1, 1, 1, 1));
  EXPECT_THAT(dense(chain.matrix).row(1), ElementsAre(1, 4, -1, 0, 0));
}

TEST(Additions, OutsideThePatternAreAnErrorThatChangesNothing) {
  Chain chain;
  const Eigen::MatrixXd before = dense(chain.matrix);
  for (const auto& [row, column] : {std::pair{0, 4}, {5, 0}, {0, 5}}) {
    MatrixAdditions<double> additions;
    additions.add(1, 1, 1);
    additions.add(is_last() ? row : -1, column, 1);
    EXPECT_THAT(message_of([&] { additions.add_to(chain.matrix); }),
                HasSubstr(compose("rank {}: entry ({}, {}) is outside", ranks() - 1, row, column)));
  }
  EXPECT_TRUE(dense(chain.matrix) == before);
}

TEST(TripletPlan, TakesNewValuesForTheSameIds) {
  const Partition partition = random_partition(world(), 3, 1);
  const TripletPlan plan(partition, partition, std::vector<GlobalId>{0, 2, -1, 0}, std::vector<GlobalId>{1, 2, 0, 1});
  Matrix a = plan.assemble(std::vector{nan, nan, nan, nan});
  plan.refill(a, std::vector{1.0, 2.0, nan, 4.0});
  EXPECT_TRUE(dense(a) == (ranks() * Eigen::Matrix3d{{0, 5, 0}, {0, 0, 0}, {0, 0, 2}}));
  EXPECT_THAT(message_of([&] { plan.refill(a, std::vector{1.0}); }), HasSubstr("1 values were given for 4 triplets"));
}

TEST(Imports, EigenAndCsrRowsGiveTheSameMatrix) {
  const Chain chain;
  const Partition rows = random_partition(world(), 5, 2);
  const Eigen::MatrixXd own = dense(chain.matrix)(rows.own_nodes(), Eigen::seqN(0, 5));
  EXPECT_TRUE(dense(from_eigen(rows, rows, own.sparseView())) == dense(chain.matrix));
  EXPECT_THAT(message_of([&] { return from_csr(rows, rows, std::vector{1}, std::vector{0}, std::vector{1.0}); }),
              HasSubstr("offsets that ascend from 0"));
}

TEST(FromCsr, TakesColumnsInAnyOrderAndWithRepeats) {
  const Partition rows = random_partition(world(), 9, 3);
  const auto matrix_with = [&](const std::vector<GlobalId>& columns, const std::vector<double>& row) {
    std::vector<Offset> offsets{0};
    std::vector<GlobalId> ids;
    std::vector<double> values;
    for (LocalId k = 0; k < rows.own_size(); ++k) {
      ids.append_range(columns);
      values.append_range(row);
      offsets.push_back(std::ssize(ids));
    }
    return from_csr(rows, rows, offsets, ids, values);
  };
  for (const Matrix& a : {matrix_with({0, 4, 5, 8}, {1, 2, 3, 4}), matrix_with({8, 4, 0, 5, 8}, {1, 2, 1, 3, 3})}) {
    EXPECT_EQ(a.entry_count(), 36);
    EXPECT_THAT(all_values(a.diagonal()), ElementsAre(1, 0, 0, 0, 2, 3, 0, 0, 4));
    Vector y(rows);
    a.apply(vector_of(rows, {1, 0, 0, 0, 10, 100, 0, 0, 1000}), y);
    EXPECT_THAT(all_values(y), testing::Each(4321));
  }
  EXPECT_THAT(message_of([&] { return matrix_with({0, 9}, {1, 1}); }), HasSubstr("outside the 9 by 9 matrix"));
}

}  // namespace
}  // namespace partita::test
