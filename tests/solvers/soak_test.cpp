#include "support/testing.hpp"

#include <partita/assembly/dirichlet.hpp>
#include <partita/assembly/dofs.hpp>
#include <partita/assembly/element_assembler.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/solvers/multigrid/amg.hpp>

#include <malloc.h>

namespace partita::test {
namespace {

/// Builds all from a communicator to a multigrid solve of `-u'' = 0` between `u = 0` and `u = end`. Returns the mean.
double solve_anew(double end) {
  constexpr GlobalId elements = 40;
  const Communicator comm(MPI_COMM_WORLD);
  std::vector<std::array<GlobalId, 2>> cells;
  for (auto [cell, last] = even_share(elements, comm.size(), comm.rank()); cell < last; ++cell) {
    cells.push_back({cell, cell + 1});
  }
  const Dofs dofs = number_dofs(comm, cells);
  auto [a, b] = ElementAssembler<double>(dofs).assemble([](LocalId, auto& ke, auto&) { ke << 1, -1, -1, 1; });
  std::vector<LocalId> fixed;
  std::vector<double> values;
  for (const GlobalId key : {GlobalId{0}, elements}) {
    if (dofs.find(key) != absent) {
      fixed.push_back(dofs.find(key));
      values.push_back(key == 0 ? 0 : end);
    }
  }
  Dirichlet<double>(dofs.partition(), fixed, values).apply(a, b);
  Vector u(dofs.partition());
  EXPECT_TRUE(cg(a, b, u, Amg(a, {.coarsest_rows = 20})).converged());
  return sum(u) / (elements + 1);
}

TEST(Soak, TenThousandRoundsHoldMemoryAndHandlesFlat) {
  const auto run = [](int rounds) {
    for (int round = 1; round <= rounds; ++round) {
      EXPECT_NEAR(solve_anew(round), round / 2.0, 1e-6 * round);
    }
  };
  const auto communicators = [] { return mpi_calls().communicators_made - mpi_calls().communicators_freed; };
  // This also counts what MPI holds for requests and messages, and what Kokkos holds.
  const auto malloc_bytes = [] { return static_cast<long>(mallinfo2().uordblks + mallinfo2().hblkhd); };
  run(500);  // MPI fills its pools.
  const std::array before{communicators(), heap_bytes(), malloc_bytes()};
  constexpr int rounds = 10'000;
  run(rounds);
  EXPECT_EQ(communicators(), before[0]);
  EXPECT_EQ(heap_bytes(), before[1]);
  // The smallest block that a round could leak takes 32 bytes.
  EXPECT_LT(malloc_bytes() - before[2], 16 * rounds);
}

}  // namespace
}  // namespace partita::test
