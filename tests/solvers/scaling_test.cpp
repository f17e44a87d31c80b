#include "support/testing.hpp"

#include <partita/gallery/box.hpp>
#include <partita/solvers/jacobi.hpp>
#include <partita/solvers/krylov.hpp>

#include <print>

namespace partita::test {
namespace {

constexpr GlobalId nodes_per_rank = 12;

/// The most that any rank spends.
struct Cost {
  Traffic sent;
  Offset bytes_held = 0;
};

Cost cost_of(const Communicator& comm, const std::function<void()>& work) {
  const Traffic before = traffic();
  const long held = peak_bytes(work);
  const Traffic sent = traffic() - before;
  std::array most{sent.messages, sent.bytes, sent.collectives, Offset{held}};
  all_reduce(comm, std::span(most), Op::max);
  return {.sent = {.messages = most[0], .bytes = most[1], .collectives = most[2]}, .bytes_held = most[3]};
}

constexpr std::array stages{"grid to first product", "partition from own ids", "one CG iteration"};

/// The cost of each stage on a cube of `side`^3 ranks.
std::array<Cost, 3> costs_on_cube(int side) {
  std::array<Cost, 3> costs;
  const bool takes_part = rank() < side * side * side;
  const Communicator comm = world().split(takes_part ? 0 : 1);
  if (takes_part) {
    std::optional<Matrix> a;
    costs[0] = cost_of(comm, [&] {
      Vector y(a.emplace(gallery::poisson(comm, {.nodes = side * nodes_per_rank})).rows());
      a->apply(Vector(y), y);
    });
    const Partition columns = a.value().columns();
    const Partition numbered = renumbered(columns);
    const std::vector<GlobalId> backwards(std::from_range, numbered.own_nodes() | std::views::reverse);
    costs[1] = cost_of(
        comm, [&] { Vector(Partition::from_ids(comm, backwards).with_ghosts(numbered.ghost_nodes())).consistent(); });
    const Vector b = random_vector<double>(columns, 1);
    const auto iterate = [&](int count) {
      Vector x(columns);
      EXPECT_EQ(cg(*a, b, x, Jacobi(*a), {.max_iterations = count}).iterations, count);
    };
    iterate(1);
    const Cost one = cost_of(comm, [&] { iterate(1); });
    costs[2] = cost_of(comm, [&] { iterate(2); });
    costs[2].sent = costs[2].sent - one.sent;
  }
  for (const auto [stage, cost] : std::views::zip(stages, costs)) {
    if (world().is_root()) {
      std::println("{} ranks, {}: {} messages, {} bytes, {} collectives, {} bytes held", side * side * side, stage,
                   cost.sent.messages, cost.sent.bytes, cost.sent.collectives, cost.bytes_held);
    }
  }
  return broadcast(world(), costs);
}

TEST(Scaling, AnInteriorRanksCostDoesNotGrowWithTheRankCount) {
  ASSERT_EQ(ranks(), 64);
  const auto on_8 = costs_on_cube(2);
  const auto on_27 = costs_on_cube(3);
  const auto on_64 = costs_on_cube(4);
  for (const auto [stage, corner, small, large] : std::views::zip(stages, on_8, on_27, on_64)) {
    // Eight ranks are all corners, with 7 neighbours each instead of 26.
    EXPECT_LE(small.sent.messages * 7, corner.sent.messages * 26) << stage;
    EXPECT_LE(large.sent.messages, small.sent.messages) << stage;
    EXPECT_LE(large.sent.bytes, small.sent.bytes) << stage;
    EXPECT_EQ(large.sent.collectives, small.sent.collectives) << stage;
    // A rank may hold a few offsets per rank.
    EXPECT_LE(large.bytes_held, small.bytes_held + 4 * 8 * (64 - 27)) << stage;
  }
  EXPECT_EQ(mpi_calls().all_to_alls, 0);
}

}  // namespace
}  // namespace partita::test
