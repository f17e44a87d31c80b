#include "harness.hpp"
#include "petsc.hpp"

#include <partita/comm/environment.hpp>

#include <cstdlib>

// partita-bench [--json] [FILTER] times the jobs whose name starts with FILTER. scripts/bench runs it.
int main(int argc, char** argv) {
  using namespace partita;
  return run(argc, argv, [&](const Communicator& world) {
    bench::check(PetscInitializeNoArguments());
    const char* const data = std::getenv("PARTITA_DATA_DIR");
    const bool json = argc > 1 && argv[1] == std::string_view("--json");
    const bench::Harness harness(world, argc > (json ? 2 : 1) ? argv[argc - 1] : "", data != nullptr ? data : "", json);
    for (const auto suite : {bench::products, bench::reading, bench::vectors, bench::metrics, bench::exchanges}) {
      suite(harness);
    }
    bench::check(PetscFinalize());
  });
}
