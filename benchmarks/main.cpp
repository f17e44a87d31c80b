// Times Partita beside its peers. scripts/bench runs it.
#include "harness.hpp"
#include "petsc.hpp"

#include <partita/comm/environment.hpp>
#include <partita/comm/profile_report.hpp>
#include <partita/core/profile.hpp>

#include <CLI/CLI.hpp>

#include <print>

int main(int argc, char** argv) {
  using namespace partita;
  bench::Settings settings;
  std::string side;
  CLI::App app;
  app.add_option("JOB", settings.job, "Only jobs whose name starts with this");
  app.add_option("INPUT", settings.input, "Only inputs whose name contains this");
  app.add_flag("--json", settings.json, "Print a JSON object per row");
  app.add_option("--data", settings.data, "The folder of real matrices")->envname("PARTITA_DATA_DIR");
  app.add_option("--meshes", settings.meshes, "The folder of fine.msh and coarse.msh");
  app.add_option("--memory", side, "Instead, the peak memory from mesh to solution of Partita, GAMG or BoomerAMG");
  bool profile = false;
  app.add_flag("--profile", profile, "Print Partita's phases at the end");
  CLI11_PARSE(app, argc, argv);

  return run(argc, argv, [&](const Communicator& world) {
    bench::check(PetscInitializeNoArguments());
    set_profiling(profile);
    const bench::Harness harness(world, settings);
    if (!side.empty()) {
      bench::peak_memory(harness, side);
    } else {
      for (const auto suite : {bench::multigrid, bench::products, bench::assembly, bench::solvers, bench::reading,
                               bench::vectors, bench::metrics, bench::exchanges}) {
        suite(harness);
      }
    }
    std::print(stderr, "{}", profile ? profile_report(world) : "");
    bench::check(PetscFinalize());
  });
}
