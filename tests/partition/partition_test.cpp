#include "support/testing.hpp"

#include <partita/comm/neighbour_graph.hpp>

namespace partita::test {
namespace {

std::vector<GlobalId> local_ids(const Partition& partition) {
  return {std::from_range, std::views::iota(0, partition.local_size()) |
                               std::views::transform([&](LocalId local) { return partition.to_global(local); })};
}

TEST(Partition, FiveBillionIdsNeedNoStorageButEnoughRanks) {
  if (ranks() < 3) {
    EXPECT_THAT(message_of([] { return Partition::uniform(world(), 5'000'000'000); }), HasSubstr("use more ranks"));
    return;
  }
  const Partition partition =
      Partition::uniform(world(), 5'000'000'000).with_ghosts(std::vector<GlobalId>{4'999'999'999});
  EXPECT_EQ(partition.owner(partition.own_size()), ranks() - 1);
  if (ranks() == 4) {
    EXPECT_EQ(partition.to_global(0), GlobalId{1'250'000'000} * rank());
  }
  EXPECT_THAT(message_of([&] { return partition.with_block_size(8); }), HasSubstr("past the limit"));
}

TEST(Partition, MapsOfRandomIdsAgreeOnTheHostAndInKernels) {
  for (int seed = 0; seed < 5; ++seed) {
    const std::vector<GlobalId> ghosts{59, 3, 17, 3};
    const Partition partition = random_partition(world(), 60, seed).with_ghosts(ghosts).with_block_size(1 + seed % 3);
    const int block = partition.block_size();
    const std::vector<GlobalId> ids = local_ids(partition);
    EXPECT_EQ(ids[partition.own_size()], 59 * block);

    const Array<GlobalId> found("found", 3 * ids.size());
    GlobalId* const out = found.data();
    const IdMap map = partition.map();
    for_each_index(
        "maps", ids.size(), KOKKOS_LAMBDA(Offset k) {
          out[3 * k] = map.to_global(static_cast<LocalId>(k));
          out[3 * k + 1] = map.to_local(out[3 * k]);
          out[3 * k + 2] = map.owner(static_cast<LocalId>(k));
        });
    const HostArray<GlobalId> results = found.on_host();
    for (const auto [k, id] : std::views::enumerate(ids)) {
      EXPECT_THAT(results.span().subspan(3 * k, 3),
                  ElementsAre(id, std::ranges::find(ids, id) - ids.begin(), random_owner(ranks(), id / block, seed)));
    }
    for (GlobalId id = -4; id < 64 * block; ++id) {
      EXPECT_EQ(partition.to_local(id) != absent, std::ranges::contains(ids, id));
    }
  }
}

TEST(Partition, FingerprintsDependOnOwnIdsAndTheirOrderAlone) {
  const Partition ranges = Partition::from_count(world(), 6);
  std::vector<GlobalId> own = ranges.own_nodes();
  EXPECT_EQ(Partition::from_ids(world(), own).with_ghosts(std::vector<GlobalId>{0}).fingerprint(),
            ranges.fingerprint());
  EXPECT_EQ(Partition::from_count(world(), 2).with_block_size(3).fingerprint(), ranges.fingerprint());
  if (rank() == ranks() - 1) {
    std::swap(own[0], own[1]);
  }
  EXPECT_NE(Partition::from_ids(world(), own).fingerprint(), ranges.fingerprint());
}

TEST(Partition, IdsOwnedTwiceOrByNobodyAreNamed) {
  const auto error_if_last_owns = [](GlobalId id) {
    return message_of([&] {
      return Partition::from_ids(world(),
                                 std::vector<GlobalId>{2 * rank(), rank() == ranks() - 1 ? id : 2 * rank() + 1});
    });
  };
  EXPECT_EQ(error_if_last_owns(0), compose("id 0 is owned twice, by ranks 0 and {}", ranks() - 1));
  EXPECT_THAT(error_if_last_owns(GlobalId{1} << 62), HasSubstr(compose("id {} is owned by nobody", 2 * ranks() - 1)));
  EXPECT_THAT(error_if_last_owns(-1), HasSubstr("own id -1 is negative"));
  EXPECT_EQ(message_of([] { return Partition::uniform(world(), 5).with_ghosts(std::vector<GlobalId>{5}); }),
            "rank 0: id 5 is owned by nobody; the ids run from 0 to 4");
}

TEST(Partition, GhostsCanBeAddedAndDropped) {
  const Partition partition = Partition::on_one_rank(world(), 9).with_ghosts(std::vector<GlobalId>{7});
  const Partition more = partition.with_more_ghosts(std::vector<GlobalId>{4, 7, 2, 4});
  EXPECT_THAT(more.ghost_nodes(),
              ElementsAreArray(rank() == 0 ? std::vector<GlobalId>{7} : std::vector<GlobalId>{7, 4, 2}));
  EXPECT_EQ(more.without_ghosts().ghost_size(), 0);
  EXPECT_EQ(partition.ghost_size(), 1);
}

TEST(Partition, KnownNeighboursSkipDiscoveryAndAreVerified) {
  const Partition own = Partition::from_count(world(), 1);
  const std::vector<GlobalId> ghosts{(rank() + 1) % ranks()};
  const std::vector<int> neighbours{(rank() + 1) % ranks(), (rank() + ranks() - 1) % ranks()};
  const auto discoveries = [] {
    const auto phase = std::ranges::find(recorded_phases(), "neighbour discovery", &PhaseTotals::name);
    return phase == recorded_phases().end() ? 0 : phase->calls;
  };
  set_profiling(true);
  const auto before = discoveries();
  std::array<int, 1> ghost{};
  own.with_ghosts(ghosts, neighbours).forest().broadcast(std::array{rank()}, ghost);
  EXPECT_EQ(discoveries(), before);
  own.with_ghosts(ghosts).forest();
  EXPECT_EQ(discoveries(), before + 1);
  set_profiling(false);
  EXPECT_EQ(ghost[0], ghosts[0]);
  if (ranks() > 2) {
    EXPECT_THAT(message_of([&] { return own.with_ghosts(ghosts, std::span(neighbours).last(1)); }),
                HasSubstr("not among the given"));
    EXPECT_THAT(message_of([&] { return own.with_ghosts(ghosts, std::span(neighbours).first(1)); }),
                HasSubstr("is not named here"));
  }
}

TEST(Partition, ThousandsMadeAndDestroyedLeakNoCommunicator) {
  for (const Transport transport : {Transport::neighbour, Transport::point_to_point}) {
    const Communicator comm(MPI_COMM_WORLD, {.transport = transport});
    const MpiCalls before = mpi_calls();
    for (int round = 0; round < (ranks() <= 2 ? 5000 : 200); ++round) {
      std::array<int, 1> ghost{};
      Partition::from_count(comm, 1).with_ghosts(std::vector<GlobalId>{0}).forest().broadcast(std::array{round}, ghost);
      EXPECT_EQ(ghost[0], round);
    }
    EXPECT_EQ(mpi_calls().communicators_made - before.communicators_made,
              mpi_calls().communicators_freed - before.communicators_freed);
    EXPECT_EQ(NeighbourGraph::live_count(), 0);
  }
}

TEST(Partition, ByColourAndRenumberedKeepWhatTheyPromise) {
  const Partition from = Partition::uniform(world(), 50);
  const auto colour = [](GlobalId id) { return random_owner(ranks(), id, 3); };
  const Partition coloured =
      partition_by_colour(from, std::vector(std::from_range, from.own_nodes() | std::views::transform(colour)));
  std::vector<GlobalId> by_rank(std::from_range, std::views::iota(0, 50));
  std::ranges::stable_sort(by_rank, {}, colour);
  const auto mine = by_rank | std::views::filter([&](GlobalId id) { return colour(id) == rank(); });
  EXPECT_EQ(coloured.own_nodes(), std::vector(std::from_range, auto(mine)));

  const Partition ghosted = coloured.with_ghosts(std::vector<GlobalId>{49, 0});
  const Partition contiguous = renumbered(ghosted);
  EXPECT_TRUE(contiguous.is_contiguous());
  for (LocalId local = 0; local < ghosted.local_size(); ++local) {
    EXPECT_EQ(by_rank[contiguous.to_global(local)], ghosted.to_global(local));
  }
}

}  // namespace
}  // namespace partita::test
