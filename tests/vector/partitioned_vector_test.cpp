#include "support/testing.hpp"

#include <partita/vector/eigen.hpp>

namespace partita::test {
namespace {

class GhostedVector : public testing::TestWithParam<Transport> {
protected:
  /// Rank 0 owns the one id, and every rank ghosts it.
  Partition shared_id() const { return Partition::on_one_rank(comm, 1).with_ghosts(std::vector<GlobalId>{0}); }

  static void set_last(Vector& x, double value, Op op) {
    x.contribute(
        [&](View<double> local) {
          for_each_index("set", 1, KOKKOS_LAMBDA(Offset) { local[local.size() - 1] = value; });
        },
        op);
  }

  Communicator comm{MPI_COMM_WORLD, {.transport = GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(Transports, GhostedVector, testing::Values(Transport::neighbour, Transport::point_to_point));

TEST_P(GhostedVector, ContributionsCountOnceHoweverOftenItIsAssembled) {
  const Chain chain(comm);
  Vector x(chain.nodes);
  const IdMap ids = chain.nodes.map();
  const Range elements = chain.elements;
  x.contribute([&](View<double> local) {
    for_each_index(
        "add", 1, KOKKOS_LAMBDA(Offset) {
          for (GlobalId element = elements.begin; element < elements.end; ++element) {
            local[ids.to_local(element)] += 1;
            local[ids.to_local(element + 1)] += 1;
          }
        });
  });
  x.assemble();
  EXPECT_THAT(all_values(x), ElementsAre(1, 2, 2, 2, 1));
  x.begin_assemble().wait();
  x.consistent();
  x.assemble();
  x.consistent();
  x.contribute([](View<double>) {});
  x.assemble();
  EXPECT_THAT(all_values(x), ElementsAre(1, 2, 2, 2, 1));
  EXPECT_EQ(x.ghosts(), Ghosts::stale);
}

TEST_P(GhostedVector, AssemblingTwiceByMinOrMaxSendsTheIdentity) {
  for (const auto& [op, sign] : {std::pair{Op::min, 1}, std::pair{Op::max, -1}}) {
    Vector x(shared_id());
    x.fill(5 * sign);
    set_last(x, 7 * sign, op);
    x.assemble(op);
    x.assemble(op);
    EXPECT_THAT(all_values(x), ElementsAre(5 * sign));
    set_last(x, rank() == ranks() - 1 ? nan : 0, op);
    x.assemble(op);
    EXPECT_TRUE(std::isnan(all_values(x)[0]));
  }
}

TEST_P(GhostedVector, ContributionsAreNeverSilentlyLost) {
  Vector x(shared_id());
  if (rank() == 0) {
    set_last(x, 3, Op::sum);
    EXPECT_THAT(message_of<LocalError>([&] { x.consistent(); }), HasSubstr("would overwrite contributions"));
    EXPECT_THAT(message_of<LocalError>([&] { scale(2, x); }), HasSubstr("held contributions"));
    EXPECT_THAT(message_of<LocalError>([&] { set_last(x, 1, Op::max); }), HasSubstr("another operation"));
  } else {
    x.consistent();
  }
  x.assemble();
  EXPECT_THAT(all_values(x), ElementsAre(3));
}

TEST_P(GhostedVector, GhostsOfRandomBlockPartitionsBecomeCopies) {
  for (const GlobalId size : {10, 3000}) {
    std::vector<GlobalId> ghosts;
    while (std::ssize(ghosts) < size / 2) {
      ghosts.push_back(static_cast<GlobalId>(noise_of(rank(), ghosts.size()) * static_cast<double>(size)));
    }
    const Partition partition = random_partition(comm, size, 4).with_ghosts(ghosts).with_block_size(3);
    std::array vectors{random_vector<Complex>(partition, 0), random_vector<Complex>(partition, 1),
                       random_vector<Complex>(partition, 2)};
    vectors[0].begin_consistent().wait();
    consistent(vectors[1], vectors[2]);
    for (int seed = 0; seed < 3; ++seed) {
      for (LocalId local = 0; const Complex value : vectors.at(seed).local_values()) {
        EXPECT_EQ(value, random_value<Complex>(seed, partition.to_global(local++)));
      }
    }
  }
}

TEST_P(GhostedVector, AnExchangeWaitsForTheKernelThatWritesItsValues) {
  Vector x(shared_id());
  for (int k = 1; k <= 1000; ++k) {
    const View<double> own = x.mutable_own();
    for_each_index(
        "slow write", own.size(), KOKKOS_LAMBDA(Offset i) {
          std::uint64_t delay = k;
          for (int step = 0; step < 2000; ++step) {
            delay = scramble(delay);
          }
          own[i] = delay == 0 ? 0 : k;
        });
    x.consistent();
    EXPECT_EQ(x.local_values().back(), k);
  }
}

TEST_P(GhostedVector, AHandleKeepsItsVectorsStorageAlive) {
  const Partition partition = Partition::from_count(comm, 100'000);
  const Partition ghosted = partition.with_ghosts(std::vector<GlobalId>(std::from_range, std::views::iota(0, 100'000)));
  std::optional<Vector> x = random_vector<double>(ghosted, 1);
  Pending pending = x->begin_consistent();
  if (rank() == 0) {
    x.reset();
  }
  pending.wait();
  if (x) {
    EXPECT_EQ(x->local_values().back(), random_value<double>(1, 99'999));
  }
}

TEST_P(GhostedVector, TenThousandOnOnePartitionNeitherCommunicateNorMakeCommunicators) {
  const Vector model(shared_id());
  const Traffic sent = traffic();
  const long communicators = mpi_calls().communicators_made;
  std::vector<Vector> vectors(10'000, model);
  EXPECT_EQ(traffic(), sent);
  EXPECT_EQ(mpi_calls().communicators_made, communicators);
  std::ranges::for_each(vectors | std::views::stride(100), [](Vector& x) { x.consistent(); });
  EXPECT_LE(mpi_calls().communicators_made, communicators + 1);
}

TEST_P(GhostedVector, ACheckedBuildCatchesStaleReadsAndWritesInFlight) {
  if (!checked_build) {
    GTEST_SKIP() << "needs PARTITA_CHECKS";
  }
  Vector x(shared_id());
  x.fill(1);
  EXPECT_THAT(message_of<LocalError>([&] { return x.local(); }), HasSubstr("stale ghosts"));
  const Pending pending = x.begin_consistent();
  EXPECT_THAT(message_of<LocalError>([&] { return x.mutable_own(); }), HasSubstr("during its exchange"));
  EXPECT_THAT(message_of<LocalError>([&] { return x.local(); }), HasSubstr("during its exchange"));
}

template <class T> class Arithmetic : public testing::Test {};
TYPED_TEST_SUITE(Arithmetic, Scalars);

TYPED_TEST(Arithmetic, MatchesEigen) {
  using T = TypeParam;
  const Partition partition = random_partition(world(), 77, 1);
  const auto x = random_vector<T>(partition, 1);
  const auto y = random_vector<T>(partition.with_ghosts(std::vector<GlobalId>{5}), 2);
  const auto array_of = [](const PartitionedVector<T>& v) {
    return Eigen::ArrayX<T>(Eigen::ArrayX<T>::Map(all_values(v).data(), 77));
  };
  const auto expect = [&](const auto& operation, const Eigen::ArrayX<T>& expected) {
    PartitionedVector<T> w = y;
    operation(w);
    EXPECT_TRUE(array_of(w).isApprox(expected, 8 * epsilon<T>));
  };
  const Eigen::ArrayX<T> a = array_of(x);
  const Eigen::ArrayX<T> b = array_of(y);
  const T alpha = random_value<T>(7);
  expect([&](auto& w) { w.fill(alpha); }, Eigen::ArrayX<T>::Constant(77, alpha));
  expect([&](auto& w) { copy(x, w); }, a);
  expect([&](auto& w) { scale(alpha, w); }, alpha * b);
  expect([&](auto& w) { axpy(alpha, x, w); }, alpha * a + b);
  expect([&](auto& w) { axpby(alpha, x, T{3}, w); }, alpha * a + T{3} * b);
  expect([&](auto& w) { w.fill(static_cast<Real<T>>(nan)), axpby(alpha, x, T{}, w); }, alpha * a);
  expect([&](auto& w) { waxpy(alpha, y, x, w); }, alpha * b + a);
  expect([&](auto& w) { multiply_pointwise(x, w, w); }, a * b);
  expect([&](auto& w) { divide_pointwise(x, y, w); }, a / b);
}

TEST(VectorAccess, EigenMapsShareTheStorage) {
  Vector x(Partition::from_count(world(), 3));
  const View<double> own = x.mutable_own();
  for_each_index("through Eigen", 1, KOKKOS_LAMBDA(Offset) { as_eigen(own) = Eigen::Vector3d(1, 2, 3); });
  EXPECT_THAT(x.own_values(), ElementsAre(1, 2, 3));
}

TEST(Transfers, RedistributionThereAndBackGatherAndScatter) {
  const Vector x = random_vector<double>(random_partition(world(), 20, 1).with_block_size(3), 1);
  const std::vector<double> expected = all_values(x);
  for (const Partition& to :
       {random_partition(world(), 20, 2).with_block_size(3), random_partition(world(), 30, 3).with_block_size(2)}) {
    const Redistribution plan(x.partition(), to);
    Vector y(to);
    Vector back(x.partition());
    redistribute(plan, x, y);
    redistribute_back(plan, y, back);
    EXPECT_EQ(all_values(y), expected);
    EXPECT_EQ(back.own_values(), x.own_values());
  }
  const int root = ranks() - 1;
  const std::vector<double> gathered = gather(x, root);
  EXPECT_EQ(gathered, rank() == root ? expected : std::vector<double>());
  EXPECT_EQ(scatter(gathered, x.partition(), root).own_values(), x.own_values());
  EXPECT_EQ(renumbered(x).own_values(), x.own_values());
  EXPECT_THAT(message_of([&] { return scatter(std::vector<double>(3), x.partition()); }),
              HasSubstr("3 values were given for 60"));
}

TEST(Transfers, ASubPartitionRestrictsAndExtends) {
  // The last rank alone chooses the second component of three nodes, as ghosts.
  const Partition parent =
      random_partition(world(), 8, 5).with_ghosts(std::vector<GlobalId>{1, 4, 6}).with_block_size(2);
  const LocalId own = parent.own_size();
  const SubPartition sub(parent,
                         rank() == ranks() - 1 ? std::vector{own + 1, own + 3, own + 5} : std::vector<LocalId>());
  Vector whole(parent, KOKKOS_LAMBDA(GlobalId id) { return static_cast<double>(id); });
  Vector part(sub.partition());
  restrict_to(sub, whole, part);
  EXPECT_THAT(all_values(part), testing::UnorderedElementsAre(3, 9, 13));
  part.consistent();
  const std::vector<double> local = part.local_values();
  EXPECT_THAT(std::span(local).last(3), ElementsAre(3, 9, 13));
  scale(-1, part);
  extend_from(sub, part, whole);
  EXPECT_THAT(all_values(whole), ElementsAre(0, 1, 2, -3, 4, 5, 6, 7, 8, -9, 10, 11, 12, -13, 14, 15));
}

TEST(Vector, ACallableArrayIsNotTakenForAFunctionOfIds) {
  struct LikeEigen : std::array<double, 2> {
    constexpr double operator()(GlobalId /*index*/) const { return -1; }
  };
  const Vector x(Partition::from_count(world(), 2), LikeEigen{{1, 2}});
  EXPECT_THAT(x.own_values(), ElementsAre(1, 2));
}

TEST(Vector, AnExchangeThatAnExceptionLeftOpenCannotReachIt) {
  if (checked_build) {
    GTEST_SKIP() << "a checked build refuses the vector";
  }
  const std::array next{GlobalId{(rank() + 1) % ranks()}};
  Vector x(Partition::from_count(world(), 1).with_ghosts(next));
  x.fill(7);
  EXPECT_THAT(message_of([&] {
                const Pending exchange = x.begin_consistent();
                throw Error("on every rank");
              }),
              "on every rank");
  EXPECT_EQ(x.ghosts(), Ghosts::stale);
  x.contribute([](View<double>) {});
  world().barrier();
  x.assemble();
  EXPECT_THAT(x.own_values(), ElementsAre(7));
}

}  // namespace
}  // namespace partita::test
