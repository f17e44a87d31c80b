#include "model.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/solvers/jacobi.hpp>
#include <partita/solvers/krylov.hpp>

#include <sched.h>

#include <thread>

namespace partita::bench {
namespace {

/// The jobs on one communicator.
struct Side {
  Side(const Harness& harness, const Model::Description& input)
      : model(harness, input), assembler(model.assembler()), system(model.constrained_system()), refilled(system) {}

  Model model;
  ElementAssembler<double> assembler;
  LinearSystem<double> system;
  LinearSystem<double> refilled;
  PartitionedVector<double> x = rough_vector(system.matrix.rows(), 1);
  PartitionedVector<double> y = x;
};

/// Leaves the core to the other rank's second thread.
void sleep_until_all_arrive(const Communicator& comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(comm.native(), &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), done == 0;) {
    std::this_thread::sleep_for(std::chrono::microseconds(comm.is_root() ? 0 : 500));
  }
}

/// Each rank is bound to a core of its own, and its second thread goes to the other's.
void lend_cores(const Communicator& world) {
  cpu_set_t mine;
  sched_getaffinity(0, sizeof mine, &mine);
  const cpu_set_t theirs = all_gather(world, mine).at(1 - world.rank());
  for_each_part("lend cores", 2, [&](int part) { sched_setaffinity(0, sizeof mine, part == 0 ? &mine : &theirs); });
}

void time_threads(const Harness& harness, const Model::Description& input) {
  const int threads = available_threads();
  std::optional<Side> on_threads;
  const Harness alone(Communicator(MPI_COMM_SELF), harness.settings());
  if (harness.world().is_root()) {
    on_threads.emplace(alone, input);
  }
  limit_threads(1);
  Side on_ranks(harness, input);

  const auto compare = [&](const char* name, int repeats, const auto& work) {
    const auto repeat = [&](Side& side, int limit) {
      limit_threads(limit);
      for (int k = 0; k < repeats; ++k) {
        work(side);
      }
    };
    const auto ours = [&] {
      if (on_threads) {
        repeat(*on_threads, threads);
      }
      sleep_until_all_arrive(harness.world());
    };
    harness.compare({compose("threads: {}", name), input.name, 1 / 1.2, repeats}, ours,
                    {{"2 ranks", [&] { repeat(on_ranks, 1); }}});
  };
  compare("mesh to solution", 1, [](Side& side) { keep(side.model.solve()); });
  compare("first assembly", 1, [](Side& side) { side.model.assembler().assemble(side.model.element_function()); });
  compare("refill", 1, [](Side& side) {
    side.assembler.refill(side.refilled.matrix, side.refilled.vector, side.model.element_function());
  });
  compare("symmetric product", 10, [](Side& side) { side.system.matrix.apply(side.x, side.y); });
  compare("dot", 400, [](Side& side) { keep(dot(side.x, side.y)); });
  limit_threads(threads);
}

}  // namespace

/// Both ranks have two threads. One side is rank 0 alone on both of them, and the other is both ranks on one each.
void threads(const Harness& harness) {
  lend_cores(harness.world());
  for (const Model::Description& input : Model::all(harness, "threads")) {
    if (input.is_main()) {
      time_threads(harness, input);
    }
  }
}

}  // namespace partita::bench
