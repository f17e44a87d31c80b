#include "support/testing.hpp"

#include <partita/comm/profile_report.hpp>

#include <thread>

namespace partita::test {
namespace {

TEST(AllReduce, NanWinsMinimaAndMaximaFromAnyRank) {
  for (int holder = 0; holder < ranks(); ++holder) {
    for (const Op op : {Op::min, Op::max}) {
      std::vector<double> values(9, rank() - 2.5);
      values[4] = rank() == holder ? nan : 1;
      all_reduce(world(), std::span(values), op);
      EXPECT_TRUE(std::isnan(values[4]));
      EXPECT_EQ(values[8], op == Op::min ? -2.5 : ranks() - 3.5);
    }
  }
}

TEST(AllReduce, OrdersSignedZerosAndUnsignedIntegers) {
  const bool is_last = rank() == ranks() - 1;
  EXPECT_TRUE(std::signbit(all_reduce(world(), is_last ? -0.0 : 0.0, Op::min)));
  EXPECT_FALSE(std::signbit(all_reduce(world(), is_last ? 0.0F : -0.0F, Op::max)));
  constexpr std::uint64_t top = std::uint64_t{1} << 63U;
  EXPECT_EQ(all_reduce(world(), is_last ? top : 1, Op::max), top);
  EXPECT_EQ(all_reduce(world(), is_last ? 1U : 0x80000000U, Op::min), 1U);
}

TEST(AllReduce, ShortIntegersWrapWhateverTheCount) {
  std::vector<std::uint8_t> values(256, 200);
  all_reduce(world(), std::span(values), Op::sum);
  EXPECT_THAT(values, testing::Each(static_cast<std::uint8_t>(200 * ranks())));
  EXPECT_EQ(all_reduce(world(), std::int16_t{-2}, Op::product), std::pow(-2, ranks()));
}

TEST(AllReduce, ComplexSumsGoInChunksOfReals) {
  const Communicator comm(MPI_COMM_WORLD, {.chunk_bytes = 28});
  std::vector<std::complex<float>> values;
  for (int k = 0; k < 50; ++k) {
    values.emplace_back(k, rank());
  }
  mpi_calls().largest_reduction = 0;
  all_reduce(comm, std::span(values), Op::sum);
  EXPECT_EQ(mpi_calls().largest_reduction, ranks() > 1 ? 7 : checked_build ? 2 : 0);
  for (int k = 0; k < 50; ++k) {
    EXPECT_EQ(values[k], std::complex<float>(k * ranks(), ranks() * (ranks() - 1) >> 1));
  }
  EXPECT_THAT(message_of([] { return all_reduce(world(), Complex(1), Op::max); }),
              HasSubstr("complex numbers only sum"));
}

// Takes 9 GB a rank, so it runs only on request: see docs/contributing.md.
TEST(Huge, MoreRealsThanAnIntCanCountAreSummedInPlace) {
  std::vector<std::complex<float>> values((std::size_t{1} << 30U) + 8);
  const auto value_at = [](std::size_t k) { return std::complex<float>(static_cast<float>(k % 1009), 1); };
  for (std::size_t k = 0; k < values.size(); ++k) {
    values[k] = value_at(k);
  }
  all_reduce(world(), std::span(values), Op::sum);
  const auto is_wrong = [&](std::size_t k) { return values[k] != value_at(k) * static_cast<float>(ranks()); };
  EXPECT_EQ(std::ranges::count_if(std::views::iota(0UZ, values.size()), is_wrong), 0);
}

TEST(Collectives, ScanBroadcastGatherAndAllToAll) {
  EXPECT_EQ(scan(world(), rank() + 1, Op::sum), (rank() + 1) * (rank() + 2) / 2);
  EXPECT_EQ(scan(world(), -1.0 * rank(), Op::max), 0);
  EXPECT_EQ(exclusive_sum(world(), GlobalId{3'000'000'000}), 3'000'000'000 * rank());
  EXPECT_EQ(broadcast(world(), std::string(rank(), 'x'), ranks() - 1), std::string(ranks() - 1, 'x'));
  EXPECT_THAT(all_gather(world(), rank()),
              ElementsAreArray(std::vector(std::from_range, std::views::iota(0, ranks()))));

  std::vector<int> sent;
  std::vector<int> expected;
  std::vector<int> gathered;
  for (int other = 0; other < ranks(); ++other) {
    sent.push_back(100 * rank() + other);
    expected.push_back(100 * other + rank());
    gathered.insert(gathered.end(), rank() == 0 ? other : 0, other);
  }
  EXPECT_EQ(all_to_all(world(), sent), expected);
  EXPECT_THAT(gather<int>(world(), std::vector(rank(), rank())).items, ElementsAreArray(gathered));
}

TEST(Agree, OneRanksFailureIsTheSameErrorOnAll) {
  const auto fail_on_last = [] {
    if (rank() == ranks() - 1) {
      throw LocalError("value {} is wrong", 17);
    }
  };
  EXPECT_EQ(message_of([&] { agree(world(), fail_on_last); }), compose("rank {}: value 17 is wrong", ranks() - 1));
  EXPECT_EQ(message_of([] { agree(world(), [] { throw std::bad_alloc(); }); }), "rank 0: out of memory");
  EXPECT_EQ(agree(world(), [] { return 5; }), 5);
  if (ranks() > 1) {
    EXPECT_EQ(message_of([] { require_same(world(), rank(), "the size"); }),
              "rank 1: the size is 1 here, but 0 on rank 0");
  }
}

TEST(Communicator, DuplicatesItsParentOnceAndFreesIt) {
  const MpiCalls before = mpi_calls();
  {
    const Communicator comm(MPI_COMM_WORLD);
    const std::vector<Communicator> copies(5, comm);
    EXPECT_EQ(mpi_calls().communicators_made, before.communicators_made + 1);
  }
  EXPECT_EQ(mpi_calls().communicators_freed, before.communicators_freed + 1);
  EXPECT_EQ(world().split(rank() % 2).size(), (ranks() + 1 - rank() % 2) / 2);
}

TEST(Discovery, BackToBackRoundsWithDelaysDoNotMix) {
  const auto count = [](int round, int from, int to) { return noise_of(round, from, to) < 0.5 ? 0 : round + from + 1; };
  const long all_to_alls = mpi_calls().all_to_alls;
  for (int round = 0; round < 1000; ++round) {
    Segments outgoing;
    Segments expected;
    for (int other = 0; other < ranks(); ++other) {
      if (count(round, rank(), other) > 0) {
        outgoing.push_back({.rank = other, .count = count(round, rank(), other)});
      }
      if (count(round, other, rank()) > 0) {
        expected.push_back({.rank = other, .offset = total_count(expected), .count = count(round, other, rank())});
      }
    }
    std::this_thread::sleep_for(std::chrono::microseconds(noise_of(round, rank()) < 0.1 ? 300 : 0));
    EXPECT_EQ(discover_senders(world(), outgoing), expected) << "in round " << round;
  }
  EXPECT_EQ(mpi_calls().all_to_alls, all_to_alls);
}

TEST(Route, AnswersReturnInTheOrderOfTheQuestions) {
  const Communicator comm(MPI_COMM_WORLD, {.chunk_bytes = 20});
  std::vector<int> destinations;
  for (int k = 0; k < 40; ++k) {
    destinations.push_back(random_owner(ranks(), k, rank()));
  }
  const Route route(comm, destinations);
  Buffer<Offset> answers = route.send([](Offset k) { return k; });
  for (Offset& answer : answers) {
    answer = 100 * answer + rank();
  }
  for (const auto [k, answer] : std::views::enumerate(route.reply(answers))) {
    EXPECT_EQ(answer, 100 * k + destinations[k]);
  }
}

TEST(Profile, ListsCallsAndTrafficPerPhase) {
  set_profiling(true);
  for (int call = 0; call < 3; ++call) {
    const Phase phase("ring");
    const Segments next{{.rank = (rank() + 1) % ranks(), .count = 10}};
    const Segments previous{{.rank = (rank() + ranks() - 1) % ranks(), .count = 10}};
    std::array<double, 10> received{};
    detail::transfer(world(), sizeof(double), std::array<double, 10>{}.data(), next, received.data(), previous);
  }
  set_profiling(false);
  const std::string report = profile_report(world());
  const int senders = ranks() > 1 ? ranks() : 0;
  if (rank() == 0) {
    EXPECT_THAT(report,
                testing::ContainsRegex(compose("ring +3 +[0-9.]+ +[0-9.]+ +{} +0 +{}\n", 3 * senders, 240 * senders)));
  }
}

TEST(CheckedBuild, RanksInDifferentCollectivesGetAMessage) {
  if (!checked_build || ranks() == 1) {
    GTEST_SKIP() << "needs PARTITA_CHECKS and two ranks";
  }
  const auto mismatch = [] { rank() == 0 ? world().barrier() : static_cast<void>(all_reduce(world(), 1, Op::sum)); };
  EXPECT_EQ(message_of(mismatch),
            "ranks entered different collectives: rank 0 is in barrier, and rank 1 in a reduction");
  EXPECT_THAT(message_of([] { return all_reduce(world(), 1, rank() == 0 ? Op::min : Op::max); }),
              HasSubstr("other arguments"));
}

}  // namespace
}  // namespace partita::test
