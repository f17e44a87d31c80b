#include "support/testing.hpp"

#include <partita/assembly/dirichlet.hpp>
#include <partita/assembly/linear_constraints.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/sparse/algebra.hpp>

namespace partita::test {
namespace {

class Constraints : public testing::Test {
protected:
  static Vector solved(const Matrix& a, const Vector& b) {
    Vector x(a.rows());
    EXPECT_TRUE(cg(a, b, x, Identity{}, {.relative_tolerance = 1e-14}).converged());
    return x;
  }

  /// Those of the ids that are local here, and their values.
  std::pair<std::vector<LocalId>, std::vector<double>> local(const std::map<GlobalId, double>& values) const {
    std::pair<std::vector<LocalId>, std::vector<double>> result;
    for (const auto& [id, value] : values) {
      if (chain.nodes.to_local(id) != absent) {
        result.first.push_back(chain.nodes.to_local(id));
        result.second.push_back(value);
      }
    }
    return result;
  }

  Dirichlet<double> fixing(const std::map<GlobalId, double>& values) const {
    const auto [ids, given] = local(values);
    return {chain.nodes, ids, given};
  }

  Chain chain;
  Vector zeros{chain.nodes};
};

TEST_F(Constraints, FixedEndsKeepSymmetryGiveReactionsAndCanChange) {
  const Eigen::MatrixXd original = dense(chain.matrix);
  Dirichlet<double> ends = fixing({{0, 1}, {4, 5}});
  Vector b = zeros;
  ends.apply(chain.matrix, b);
  EXPECT_TRUE(dense(chain.matrix) == dense(chain.matrix).transpose());
  EXPECT_THAT(all_values(chain.matrix.diagonal()), ElementsAre(1, 2, 2, 2, 1));
  const Vector u = solved(chain.matrix, b);
  EXPECT_THAT(all_values(u), near({1, 2, 3, 4, 5}));
  EXPECT_THAT(all_values(ends.reactions(u, zeros)), near({-1, 0, 0, 0, 1}));

  ends.set_values(local({{0, 1}, {4, 9}}).second);
  b = zeros;
  ends.apply(chain.matrix, b);
  EXPECT_THAT(all_values(solved(chain.matrix, b)), near({1, 3, 5, 7, 9}));
  ends.apply_homogeneous(b);
  EXPECT_THAT(all_values(b), ElementsAre(0, 1, 0, 9, 0));
  ends.restore(chain.matrix);
  EXPECT_TRUE(dense(chain.matrix) == original);
}

TEST_F(Constraints, TwoSetsShareAMatrixAndAreNotForgottenByASecondApplication) {
  Dirichlet<double> left = fixing({{0, 1}});
  Dirichlet<double> right = fixing({{4, 5}});
  left.apply(chain.matrix);
  right.apply(chain.matrix);
  EXPECT_THAT(message_of([&] { left.apply(chain.matrix); }), HasSubstr("constrained already"));
  Vector b = zeros;
  left.apply(b);
  right.apply(b);
  EXPECT_THAT(all_values(solved(chain.matrix, b)), near({1, 2, 3, 4, 5}));
}

TEST_F(Constraints, ItDoesNotMatterWhoFixesASharedDof) {
  const int last_holder = all_reduce(world(), chain.nodes.to_local(2) != absent ? rank() : 0, Op::max);
  std::vector<Eigen::MatrixXd> matrices;
  for (const bool fixes : {true, rank() == last_holder}) {
    Matrix a = chain.matrix;
    Vector b = zeros;
    fixing(fixes ? std::map<GlobalId, double>{{2, 7}} : std::map<GlobalId, double>{}).apply(a, b);
    EXPECT_THAT(all_values(solved(a, b)), near({7, 7, 7, 7, 7}));
    matrices.push_back(dense(a));
  }
  EXPECT_TRUE(matrices[0] == matrices[1]);

  auto [ids, values] = local({{2, 7}});
  if (rank() == last_holder) {
    ids.push_back(ids.front());
    values = {ranks() == 2 ? 8.0 : 7.0, 8};
  }
  EXPECT_THAT(message_of([&] { return Dirichlet<double>(chain.nodes, ids, values); }),
              HasSubstr("dof 2 is fixed both to 7 and to 8"));
}

TEST_F(Constraints, APeriodicTieFromOneRankClosesTheChain) {
  const LinearConstraints<double> ties(
      chain.nodes, std::vector<Tie<double>>(rank() == ranks() - 1 ? 1 : 0, {.dof = 4, .terms = {{0}}}));
  Matrix reduced = ties.reduce(chain.matrix);
  EXPECT_TRUE(dense(ties.prolongation()).row(4) == Eigen::RowVector4d(1, 0, 0, 0));
  shift(reduced, 1);
  const Vector v = solved(reduced, ties.reduce(chain.matrix, vector_of(chain.nodes, {1, 0, 0, 0, 0})));
  EXPECT_THAT(all_values(ties.expand(v)), near({7. / 15, 3. / 15, 2. / 15, 3. / 15, 7. / 15}));
}

TEST_F(Constraints, ChainsOfTiesAreResolvedAndCyclesRefused) {
  const LinearConstraints<double> ties(chain.nodes, {{.dof = 4, .terms = {{3, 2}}, .offset = 1},
                                                     {.dof = 3, .terms = {{2, 0.5}, {0, 0.5}}},
                                                     {.dof = 2, .terms = {{1}}, .offset = 4}});
  EXPECT_THAT(all_values(ties.expand(vector_of(ties.free_dofs().partition(), {2, 10}))), ElementsAre(2, 10, 14, 8, 17));
  EXPECT_THAT(message_of([&] {
                return LinearConstraints<double>(
                    chain.nodes, {{.dof = 4, .terms = {{0}}}, {.dof = 0, .terms = {{2}}}, {.dof = 2, .terms = {{4}}}});
              }),
              HasSubstr("cycle"));
}

TEST_F(Constraints, ARightSideThatIsConstrainedAgainCountsNothingTwice) {
  Dirichlet<double> ends = fixing({{0, 1}, {4, 5}});
  Vector b = zeros;
  ends.apply(chain.matrix, b);
  ends.apply(chain.matrix, b);
  EXPECT_THAT(all_values(solved(chain.matrix, b)), near({1, 2, 3, 4, 5}));
  ends.set_values(local({{0, 1}, {4, 9}}).second);
  ends.apply(b);
  EXPECT_THAT(all_values(solved(chain.matrix, b)), near({1, 3, 5, 7, 9}));
}

}  // namespace
}  // namespace partita::test
