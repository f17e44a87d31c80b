#include "harness.hpp"
#include "petsc.hpp"

#include <partita/vector/norms.hpp>
#include <partita/vector/transfers.hpp>

namespace partita::bench {
namespace {

using Vector = PartitionedVector<double>;

Owned<PetscSF> make_forest(LocalId roots, const std::vector<PetscSFNode>& leaves, PetscSFType type) {
  PetscSF forest = nullptr;
  check(PetscSFCreate(PETSC_COMM_WORLD, &forest));
  check(PetscSFSetType(forest, type));
  check(PetscSFSetGraph(forest, roots, static_cast<PetscInt>(leaves.size()), nullptr, PETSC_COPY_VALUES,
                        const_cast<PetscSFNode*>(leaves.data()), PETSC_COPY_VALUES));
  check(PetscSFSetUp(forest));
  return {forest, PetscSFDestroy};
}

/// Each rank ghosts `count` of the next one's entries: its first, or an irregular quarter of them.
void time_ghosts(const Harness& harness, LocalId count, bool scattered) {
  const Communicator& world = harness.world();
  const std::string input = compose("{} {}", count, scattered ? "scattered" : "contiguous");
  const LocalId own = 4 * count;
  const int next = (world.rank() + 1) % world.size();
  std::vector<GlobalId> ghosts;
  std::vector<PetscSFNode> leaves;
  for (LocalId k = 0; k < count; ++k) {
    const LocalId root = scattered ? 4 * k + static_cast<LocalId>(4 * noise_of(k)) : k;
    ghosts.push_back(GlobalId{next} * own + root);
    leaves.push_back({.rank = next, .index = root});
  }
  const auto make_partition = [&] { return Partition::from_count(world, own).with_ghosts(ghosts); };
  Vector x = rough_vector(make_partition(), 1);
  x.consistent();
  const Communicator point_to_point(MPI_COMM_WORLD, {.transport = Transport::point_to_point});
  Vector direct = rough_vector(Partition::from_count(point_to_point, own).with_ghosts(ghosts), 1);

  for (const auto& [type, target] : {std::pair{PETSCSFNEIGHBOR, 1.3}, std::pair{PETSCSFBASIC, 1.0}}) {
    const Owned<PetscSF> forest = make_forest(own, leaves, type);
    std::vector<double> theirs = x.own_values();
    theirs.resize(own + count);
    const auto broadcast = [&] {
      check(PetscSFBcastBegin(forest, MPI_DOUBLE, theirs.data(), &theirs[own], MPI_REPLACE));
      check(PetscSFBcastEnd(forest, MPI_DOUBLE, theirs.data(), &theirs[own], MPI_REPLACE));
    };
    const auto reduce = [&] {
      check(PetscSFReduceBegin(forest, MPI_DOUBLE, &theirs[own], theirs.data(), MPI_SUM));
      check(PetscSFReduceEnd(forest, MPI_DOUBLE, &theirs[own], theirs.data(), MPI_SUM));
    };
    x.consistent();
    broadcast();
    if (x.local_values() != theirs) {
      throw LocalError("the ghost updates differ");
    }
    const std::string peer = compose("PetscSF {}", type);
    harness.compare({compose("exchange: ghost update, beside {}", type), input, target}, [&] { x.consistent(); },
                    {{peer, broadcast}});
    if (target == 1) {
      harness.compare({"exchange: ghost update, point to point", input}, [&] { direct.consistent(); },
                      {{peer, broadcast}});
    }
    const auto assemble = [&] {
      x.contribute([](View<double>) {});
      x.assemble();
    };
    // PETSc's users zero their ghosts before adding to them, as `contribute` does.
    const auto zero_and_reduce = [&] {
      std::ranges::fill(theirs | std::views::drop(own), 0);
      reduce();
    };
    harness.compare({compose("exchange: assemble, beside {}", type), input, target}, assemble,
                    {{peer, zero_and_reduce}});
  }
  if (scattered && count >= 100'000) {
    harness.compare({"exchange: partition and plan set-up", input}, [&] { make_partition().forest().transport(); },
                    {{"PetscSF set-up, owners given", [&] { make_forest(own, leaves, PETSCSFBASIC); }}});
  }
}

/// Moves a vector to a partition that deals runs of 16 ids to the ranks at random.
void time_repartitioning(const Harness& harness, GlobalId size) {
  const Communicator& world = harness.world();
  const std::string input = size_name(size);
  const Vector x = rough_vector(Partition::uniform(world, size), 1);
  const auto colour = [&](GlobalId id) { return static_cast<int>(noise_of(id / 16) * world.size()); };
  const Partition to = partition_by_colour(
      x.partition(), std::vector<int>(std::from_range, x.partition().own_nodes() | std::views::transform(colour)));
  const Redistribution plan(x.partition(), to);
  Vector y(to);

  const Owned<Vec> their_x = to_petsc(x);
  const Owned<Vec> their_y = to_petsc(y);
  const std::vector<PetscInt> wanted(std::from_range, to.own_nodes());
  const auto make_scatter = [&] {
    IS ids = nullptr;
    VecScatter scatter = nullptr;
    check(ISCreateGeneral(PETSC_COMM_WORLD, to.own_size(), wanted.data(), PETSC_USE_POINTER, &ids));
    check(VecScatterCreate(their_x, ids, their_y, nullptr, &scatter));
    check(ISDestroy(&ids));
    return Owned<VecScatter>(scatter, VecScatterDestroy);
  };
  const Owned<VecScatter> scatter = make_scatter();
  const auto move = [&] {
    check(VecScatterBegin(scatter, their_x, their_y, INSERT_VALUES, SCATTER_FORWARD));
    check(VecScatterEnd(scatter, their_x, their_y, INSERT_VALUES, SCATTER_FORWARD));
  };
  move();
  redistribute(plan, x, y);
  require_close("repartitioning", norm(y), fresh_norm(their_y));
  harness.compare({"exchange: repartitioning plan", input},
                  [&] { Redistribution(x.partition(), to).forest().transport(); },
                  {{"VecScatterCreate", make_scatter}});
  harness.compare({"exchange: repartitioning", input}, [&] { redistribute(plan, x, y); }, {{"VecScatter", move}});
}

}  // namespace

void exchanges(const Harness& harness) {
  if (!harness.wants_group("exchange") || harness.world().size() == 1) {
    return;
  }
  for (const LocalId count : {100, 10'000, 1'000'000}) {
    time_ghosts(harness, count, false);
    time_ghosts(harness, count, true);
  }
  time_repartitioning(harness, 10'000'000);
}

}  // namespace partita::bench
