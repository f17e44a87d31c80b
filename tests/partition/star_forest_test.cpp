#include "support/testing.hpp"

#include <partita/comm/neighbour_graph.hpp>
#include <partita/comm/strided_reductions.hpp>

#include <thread>

namespace partita::test {
namespace {

constexpr LocalId extent = 24;

/// Roots lie at even positions, and leaves at odd ones of the same array. Every rank can list anyone's leaves.
std::vector<Leaf> leaves_of(int holder, int seed) {
  std::vector<Leaf> leaves;
  for (LocalId position = extent - 1; position > 0; position -= 2) {
    if (noise_of(seed, holder, position) < 0.7 && (holder + seed) % 5 != 0) {
      leaves.push_back({.position = position,
                        .owner = random_owner(ranks(), position + 100 * holder, seed),
                        .root = 2 * static_cast<GlobalId>(noise_of(position, holder, seed) * 5)});
    }
  }
  return leaves;
}

double value_at(int holder, GlobalId position) { return 0.5 + noise_of(holder, position); }

std::vector<double> initial_values() {
  return {std::from_range,
          std::views::iota(0, extent) | std::views::transform([](int k) { return value_at(rank(), k); })};
}

std::vector<double> serial_broadcast(std::span<const Leaf> leaves) {
  std::vector<double> values = initial_values();
  for (const Leaf& leaf : leaves) {
    values[leaf.position] = value_at(leaf.owner, leaf.root);
  }
  return values;
}

std::vector<double> serial_reduce(int seed, const auto& combine) {
  std::vector<double> values = initial_values();
  for (int holder = 0; holder < ranks(); ++holder) {
    for (const Leaf& leaf : leaves_of(holder, seed)) {
      if (leaf.owner == rank()) {
        values[leaf.root] = combine(values[leaf.root], value_at(holder, leaf.position));
      }
    }
  }
  return values;
}

class Forest : public testing::TestWithParam<Transport> {
protected:
  StarForest random_forest(int seed) const { return {comm, extent, leaves_of(rank(), seed)}; }

  /// Each rank mirrors the first `count` entries of the next, right after its own.
  StarForest ring(LocalId count) const {
    std::vector<Leaf> leaves;
    for (LocalId k = 0; k < count; ++k) {
      leaves.push_back({.position = count + k, .owner = (rank() + 1) % ranks(), .root = k});
    }
    return {comm, count, leaves};
  }

  Communicator comm{MPI_COMM_WORLD, {.transport = GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(Transports, Forest, testing::Values(Transport::neighbour, Transport::point_to_point));

TEST_P(Forest, BroadcastsAndReducesAsASerialLoopDoesToTheBit) {
  for (int seed = 0; seed < 8; ++seed) {
    const StarForest forest = random_forest(seed);
    const auto on_device = [&](const auto& exchange) {
      const Array<double> values("values", initial_values());
      exchange(values);
      return std::vector(std::from_range, values.on_host());
    };
    const auto reduced = [&](Op op) {
      return on_device([&](const auto& values) { forest.reduce(values, values, op); });
    };
    EXPECT_EQ(on_device([&](const auto& values) { forest.broadcast(values, values); }),
              serial_broadcast(leaves_of(rank(), seed)));
    EXPECT_EQ(reduced(Op::sum), serial_reduce(seed, std::plus{}));
    EXPECT_EQ(reduced(Op::product), serial_reduce(seed, std::multiplies{}));
    EXPECT_EQ(reduced(Op::min), serial_reduce(seed, std::ranges::min));
    EXPECT_EQ(reduced(Op::max), serial_reduce(seed, std::ranges::max));
    EXPECT_EQ(reduced(Op::replace), serial_reduce(seed, [](double, double later) { return later; }));
  }
}

TEST_P(Forest, UsesTheTransportAskedFor) {
  const StarForest forest = random_forest(1);
  std::vector<double> values = initial_values();
  const long before = mpi_calls().neighbour_collectives;
  forest.begin_broadcast(values, values).wait();
  EXPECT_EQ(forest.transport(), ranks() > 1 ? GetParam() : Transport::point_to_point);
  EXPECT_EQ(mpi_calls().neighbour_collectives - before, forest.transport() == Transport::neighbour ? 1 : 0);
}

TEST_P(Forest, SendsSeveralArraysOfAnyTypeInOneMessage) {
  struct Tag {
    std::array<char, 3> letters;
  };
  const StarForest forest = random_forest(2);
  std::vector<double> values = initial_values();
  std::vector<Tag> tags(extent, {{'a', static_cast<char>(rank()), 'z'}});
  std::vector<int> pairs(2UZ * extent, rank());
  forest.transport();
  const Traffic before = traffic();
  forest.broadcast(std::array{Flow{tags, tags}, Flow{values, values}, Flow{{pairs, 2}, {pairs, 2}}});
  EXPECT_EQ((traffic() - before).messages,
            std::ssize(forest.leaf_ranks()) - std::ranges::count(forest.leaf_ranks(), rank()));
  EXPECT_EQ(values, serial_broadcast(leaves_of(rank(), 2)));
  for (const Leaf& leaf : leaves_of(rank(), 2)) {
    EXPECT_THAT(tags[leaf.position].letters, ElementsAre('a', leaf.owner, 'z'));
    EXPECT_EQ(pairs[2 * leaf.position + 1], leaf.owner);
  }
  EXPECT_THAT(message_of([&] { forest.reduce(tags, tags, Op::sum); }), HasSubstr("no operator"));
}

TEST_P(Forest, FetchAndAddHandsOutConsecutiveTickets) {
  const StarForest forest(comm, 1, std::vector<Leaf>{{1, 0, 0}, {0, 0, 0}});
  std::vector<long> counter{100};
  std::vector<long> tickets(2);
  forest.fetch_and_add(std::vector<long>{3, 2}, counter, tickets);
  EXPECT_THAT(tickets, ElementsAre(102 + 5 * rank(), 100 + 5 * rank()));
  EXPECT_EQ(counter[0], rank() == 0 ? 100 + 5 * ranks() : 100);
}

TEST_P(Forest, ASubsetLeavesTheOtherGhostsAlone) {
  std::vector<Leaf> kept = leaves_of(rank(), 3);
  std::erase_if(kept, [](const Leaf& leaf) { return leaf.position % 3 == 0; });
  std::vector<double> values = initial_values();
  random_forest(3)
      .subset(std::vector(std::from_range, kept | std::views::transform(&Leaf::position)))
      .broadcast(values, values);
  EXPECT_EQ(values, serial_broadcast(kept));
  EXPECT_EQ(message_of([&] { return random_forest(3).subset(std::vector{2}); }), "rank 0: position 2 is not a leaf");
}

TEST_P(Forest, BroadcastsJaggedData) {
  const auto list_at = [](int holder, GlobalId position) {
    return std::vector<int>((holder + position) % 3, 100 * holder + position);
  };
  Jagged<int> roots;
  for (LocalId position = 0; position < extent; ++position) {
    roots.push_back(list_at(rank(), position));
  }
  const Jagged<int> leaves = random_forest(4).broadcast_jagged(roots, extent);
  for (const Leaf& leaf : leaves_of(rank(), 4)) {
    EXPECT_THAT(leaves[leaf.position], ElementsAreArray(list_at(leaf.owner, leaf.root)));
  }
  EXPECT_THAT(leaves[0], testing::IsEmpty());
  EXPECT_THAT(message_of([&] { return ring(1).expanded(std::vector<Offset>{0, 2}, std::vector<Offset>{0, 0, 3}); }),
              HasSubstr("has 3 values, but its root has 2"));
}

TEST_P(Forest, OpenExchangesOutliveTheirPlanAndAreAwaitedInAnyOrder) {
  std::vector<std::vector<double>> arrays(4, initial_values());
  std::vector<Pending> open;
  {
    const StarForest forest = random_forest(6);
    for (std::size_t k = 0; k < arrays.size(); ++k) {
      open.push_back(k < 3 ? forest.begin_broadcast(arrays[k], arrays[k])
                           : forest.begin_reduce(arrays[k], arrays[k], Op::sum));
    }
  }
  std::ranges::shuffle(open, std::mt19937(rank()));
  std::ranges::for_each(open, &Pending::wait);
  EXPECT_THAT(std::span(arrays).first(3), testing::Each(serial_broadcast(leaves_of(rank(), 6))));
  EXPECT_EQ(arrays[3], serial_reduce(6, std::plus{}));
}

TEST_P(Forest, RanksThatOnlySendOnlyReceiveOrAreIsolatedAllTakePart) {
  const StarForest forest(comm, 1, std::vector<Leaf>(rank() == 1 ? 1 : 0, {.position = 1, .owner = 0, .root = 0}));
  std::vector<int> values{rank() + 5, 0};
  forest.broadcast(values, values);
  forest.begin_reduce(values, values, Op::sum).wait();
  EXPECT_THAT(values, ElementsAre(rank() == 0 && ranks() > 1 ? 10 : rank() + 5, rank() == 1 ? 5 : 0));
  std::array<int, 1> count{};
  begin_all_reduce(comm, std::array{1}, count, Op::sum).wait();
  EXPECT_EQ(count[0], ranks());
}

TEST_P(Forest, NeighbourListsOfAThousandPlansEqualASerialResult) {
  for (int seed = 0; seed < 1000; ++seed) {
    std::vector<int> expected;
    for (int holder = 0; holder < ranks(); ++holder) {
      if (std::ranges::contains(leaves_of(holder, seed), rank(), &Leaf::owner)) {
        expected.push_back(holder);
      }
    }
    std::this_thread::sleep_for(std::chrono::microseconds(noise_of(seed, rank()) < 0.05 ? 300 : 0));
    EXPECT_EQ(random_forest(seed).leaf_ranks(), expected) << "with seed " << seed;
  }
}

TEST_P(Forest, LargeContiguousDataIsNotPackedAndMayGoInChunks) {
  constexpr LocalId count = 50'000;
  comm.set_options({.transport = GetParam(), .chunk_bytes = 100'000});
  const StarForest forest = ring(count);
  std::vector<int> values(2UZ * count, rank());
  const long bytes = peak_bytes([&] { forest.broadcast(values, values); });
  EXPECT_THAT(std::span(values).subspan(count), testing::Each((rank() + 1) % ranks()));
  EXPECT_LT(bytes, (checked_build ? 9 : 1) * count);
}

TEST_P(Forest, RepeatedExchangesAllocateNothing) {
  const StarForest forest = random_forest(7);
  std::vector<double> values = initial_values();
  std::vector<double> fetched(extent);
  const auto exchange = [&] {
    forest.broadcast(values, values);
    forest.begin_reduce(values, values, Op::max).wait();
    forest.fetch_and_add(values, values, fetched);
  };
  exchange();
  const long before = allocations();
  exchange();
  if (!checked_build) {
    EXPECT_EQ(allocations(), before);
  }
}

TEST_P(Forest, FallsBackToPointToPointWhenCommunicatorsRunOut) {
  const StarForest forest = random_forest(1);
  std::vector<double> values = initial_values();
  mpi_calls().graphs_fail = true;
  forest.broadcast(values, values);
  mpi_calls().graphs_fail = false;
  EXPECT_EQ(forest.transport(), Transport::point_to_point);
  EXPECT_EQ(values, serial_broadcast(leaves_of(rank(), 1)));
}

TEST_P(Forest, MoreLivePlansThanMpichHasCommunicatorsLeaveSomeForTheApplication) {
  std::vector<StarForest> forests;
  while (forests.size() < (ranks() == 2 ? 2100 : 10)) {
    std::vector<int> values{rank(), -1};
    forests.emplace_back(ring(1)).broadcast(values, values);
    EXPECT_EQ(values[1], (rank() + 1) % ranks());
  }
  EXPECT_EQ(Communicator(MPI_COMM_WORLD).size(), ranks());
}

TEST_P(Forest, BadLeavesAreTheSameErrorOnEveryRank) {
  const auto error_of = [&](std::vector<Leaf> leaves) {
    leaves.resize(rank() == ranks() - 1 ? leaves.size() : 0);
    return message_of([&] { return StarForest(comm, 4, leaves); });
  };
  EXPECT_EQ(error_of({{0, 0, 4}}), "rank 0: a leaf asks for root 4, but the roots here end at 4");
  EXPECT_THAT(error_of({{0, 99, 0}}), HasSubstr("rank 99 is not one of the"));
  EXPECT_EQ(error_of({{3, 0, 0}, {3, 0, 1}}), compose("rank {}: two leaves have position 3", ranks() - 1));
  std::vector<int> too_short(3);
  EXPECT_THAT(message_of<LocalError>([&] { ring(2).broadcast(too_short, too_short); }), HasSubstr("array of 3"));
}

TEST_P(Forest, ACheckedBuildCatchesAWriteDuringAnExchange) {
  if (!checked_build) {
    GTEST_SKIP() << "needs PARTITA_CHECKS";
  }
  std::vector<int> values(2);
  Pending pending = ring(1).begin_broadcast(values, values);
  values[0] = 1;
  EXPECT_THAT(message_of<LocalError>([&] { pending.wait(); }), HasSubstr("written while an exchange"));
}

TEST(Exchange, OneInHeavyUseTurnsPersistentWhereMpiCan) {
  const std::array next{Leaf{.position = 1, .owner = (rank() + 1) % ranks(), .root = 0}};
  const StarForest ring(world(), 1, next);
  const long before = mpi_calls().persistent_starts;
  for (int round = 0; round < 1010; ++round) {
    std::array values{rank() + round, -1};
    ring.broadcast(values, values);
    EXPECT_EQ(values[1], next[0].owner + round);
  }
  EXPECT_EQ(mpi_calls().persistent_starts > before, HAS_PERSISTENT_COLLECTIVES && ranks() > 1);
}

TEST(Exchange, AShiftWithinOneArrayReadsTheOldValues) {
  constexpr LocalId count = 100'000;
  std::vector<Leaf> leaves;
  for (LocalId k = 0; k < count; ++k) {
    leaves.push_back({.position = k, .owner = (rank() + 1) % ranks(), .root = k});
  }
  std::vector<int> values(count, rank());
  StarForest(world(), count, leaves).broadcast(values, values);
  EXPECT_EQ(std::ranges::count(values, (rank() + 1) % ranks()), count);
}

TEST(Exchange, BadRootsTypesAndNeighboursAreErrorsOnEveryRank) {
  const std::array leaves{Leaf{.position = 0, .owner = rank(), .root = 0}};
  EXPECT_THAT(message_of([&] { return StarForest(world(), [](GlobalId) { return absent; }, leaves); }),
              HasSubstr("negative position"));
  std::array<double, 1> reals{};
  EXPECT_THAT(message_of([&] { StarForest(world(), 1, leaves).broadcast(std::array<std::int64_t, 1>{}, reals); }),
              HasSubstr("another type"));
  EXPECT_THAT(message_of([&] { return gather<double>(world(), reals, ranks()); }), HasSubstr("is not one of the"));
  if (ranks() > 1) {
    const Neighbours on_root_only = world().is_root() ? Neighbours(std::span<const int>()) : std::nullopt;
    EXPECT_THAT(message_of([&] { return StarForest(world(), 1, leaves, on_root_only); }),
                HasSubstr("whether neighbours"));
  }
}

TEST(Exchange, GoesOnAfterOneRankCaughtAnExceptionFromItsOverlappedWork) {
  const std::array next{Leaf{.position = 0, .owner = (rank() + 1) % ranks(), .root = 0}};
  const StarForest ring(world(), 1, next);
  EXPECT_THAT(ring.root_ranks(), ElementsAre(next[0].owner));
  // The rounds span the one at which the exchange turns persistent.
  for (int round = 0; round < 1010; ++round) {
    const std::array mine{rank() + round};
    std::array theirs{-1};
    const bool throws = world().is_root() && round % 4 == 0;
    try {
      ring.broadcast_during({.from = mine, .to = theirs}, [&] {
        if (throws) {
          throw LocalError("interrupted");
        }
      });
    } catch (const LocalError& error) {
      EXPECT_STREQ(error.what(), "interrupted");
    }
    EXPECT_EQ(theirs[0], throws ? -1 : next[0].owner + round);
  }
}

}  // namespace
}  // namespace partita::test
