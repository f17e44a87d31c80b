#include "support/testing.hpp"

#include <partita/assembly/element_assembler.hpp>
#include <partita/assembly/mesh.hpp>
#include <partita/gallery/box.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/solvers/multigrid/amg.hpp>
#include <partita/sparse/transpose.hpp>

#include <mutex>
#include <set>
#include <thread>

namespace partita::test {
namespace {

/// Large enough for every step to wake two threads on each of two ranks.
constexpr gallery::Box box{.nodes = 42};

class Threads : public testing::Test {
protected:
  void SetUp() override {
    if (available_threads() == 1) {
      GTEST_SKIP() << "Kokkos has one host thread";
    }
  }

  static auto on_one_thread(const auto& work) {
    const int all = available_threads();
    limit_threads(1);
    auto result = work();
    limit_threads(all);
    return result;
  }
};

TEST_F(Threads, ElementsAreComputedOnSeveralAndAddUpAsOnOne) {
  const Mesh mesh = gallery::mesh(world(), box);
  std::mutex guard;
  std::set<std::thread::id> seen;
  // Small integers add up exactly in any order.
  const auto element = on_threads([&](LocalId cell, auto& ke, auto& fe) {
    ke.reshaped().setLinSpaced(cell % 7, cell % 7 + 63);
    fe.setOnes();
    if (cell % 1000 == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));  // Lets the others start, even on one core.
      const std::scoped_lock lock(guard);
      seen.insert(std::this_thread::get_id());
    }
  });
  const auto assemble = [&] { return ElementAssembler<double>(mesh.cells).assemble(element); };
  const auto [expected_a, expected_b] = on_one_thread(assemble);
  EXPECT_EQ(seen.size(), 1);
  const auto [a, b] = assemble();
  EXPECT_GT(seen.size(), 1);
  EXPECT_TRUE(a.own_triplets() == expected_a.own_triplets());
  EXPECT_TRUE(b.own_values() == expected_b.own_values());
}

TEST_F(Threads, AnExceptionOfAnyReachesTheCaller) {
  const auto fail_on_the_last = [] {
    for_each_part("failing", 2, [](int part) {
      if (part == 1) {
        throw LocalError("the cell is inverted");
      }
    });
  };
  EXPECT_EQ(message_of<LocalError>(fail_on_the_last), "the cell is inverted");
}

TEST_F(Threads, TripletsTransposesAndProductsAreThoseOfOne) {
  for (const Matrix& a : {gallery::poisson(world(), box), gallery::convection(world(), box),
                          gallery::elasticity(world(), {.nodes = 24})}) {
    std::vector<Triplet<double>> triplets = a.own_triplets();
    std::ranges::shuffle(triplets, std::mt19937(1));
    const auto rebuilt = [&] { return transpose(Matrix(a.rows(), a.columns(), triplets)).own_triplets(); };
    EXPECT_TRUE(rebuilt() == on_one_thread(rebuilt));

    const Vector x = random_vector<double>(a.rows(), 1);
    const auto product = [&] {
      Matrix copy = a;
      copy.prefer(Storage::triangle);
      Vector y(a.rows());
      const double xy = copy.apply_and_dot(x, y);
      return std::pair(column_of(y), xy);
    };
    const auto [expected_y, expected_xy] = on_one_thread(product);
    const auto [y, xy] = product();
    EXPECT_TRUE(y.isApprox(expected_y, 1e-14));
    EXPECT_NEAR(xy, expected_xy, 1e-12 * expected_xy);
  }
}

TEST_F(Threads, ReproducibleResultsHaveTheBitsOfOne) {
  const auto measure = [] {
    const Matrix a = gallery::convection(reproducible_world(), box);
    const Vector x = random_vector<double>(a.rows(), 1);
    Vector y(a.rows());
    Matrix(a.rows(), a.columns(), a.own_triplets()).apply(x, y);
    return std::array{dot(x, y), norm(y), sum(y)};
  };
  EXPECT_EQ(measure(), on_one_thread(measure));
}

TEST_F(Threads, MultigridDoesAsWellAsOnOne) {
  const Matrix a = gallery::poisson(world(), box);
  const auto solve = [&] {
    Vector x(a.rows());
    return cg(a, random_vector<double>(a.rows(), 1), x, Amg(a));
  };
  const SolveResult result = solve();
  EXPECT_TRUE(result.converged());
  EXPECT_LE(result.iterations, on_one_thread(solve).iterations + 1);
}

TEST_F(Threads, NeighboursInOtherThreadsRowsStillCoarsen) {
  constexpr GlobalId half = 20'000;
  const Partition rows = Partition::on_one_rank(world(), 2 * half);
  std::vector<Triplet<double>> pairs;
  for (const GlobalId row : rows.own_nodes()) {
    pairs.insert(pairs.end(), {{row, row, 2}, {row, (row + half) % (2 * half), -1}});
  }
  EXPECT_EQ(Amg(Matrix(rows, rows, pairs)).summary().levels.at(1).rows, half);
}

}  // namespace
}  // namespace partita::test
