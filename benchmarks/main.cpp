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

  app.add_option("--data", settings.data, "The folder of real matrices")->envname("PARTITA_DATA_DIR");
  app.add_option("--meshes", settings.meshes, "The folder of fine.msh and coarse.msh");
  app.add_option("--memory", side, "Instead, the peak memory from mesh to solution of Partita, GAMG or BoomerAMG");
  bool programs = false;
  app.add_flag("--programs", programs, "Instead, start the programs in ./bin through $MPIEXEC");
  bool profile = false;
  app.add_flag("--profile", profile, "Print Partita's phases at the end");
  CLI11_PARSE(app, argc, argv);

  return run(argc, argv, [&](const Communicator& world) {
    bench::check(PetscInitializeNoArguments());
    set_profiling(profile);
    const auto harness_for = [&](const char* table) {
      settings.table = table;
      return bench::Harness(world, settings);
    };
    if (!side.empty()) {
      bench::peak_memory(harness_for("memory"), side);
    } else if (programs) {
      bench::programs(harness_for("programs"));
    } else if (available_threads() > 1) {
      bench::threads(harness_for("threads"));
    } else {
      for (const auto& [table, suite] : {std::pair{"multigrid", &bench::multigrid},
                                         {"products", &bench::products},
                                         {"assembly", &bench::assembly},
                                         {"assembly", &bench::reading},
                                         {"solvers", &bench::solvers},
                                         {"vectors", &bench::vectors},
                                         {"bandwidth", &bench::bandwidth},
                                         {"metrics", &bench::metrics},
                                         {"exchanges", &bench::exchanges},
                                         {"growth", &bench::growth}}) {
        suite(harness_for(table));
      }
    }
    std::print(stderr, "{}", profile ? profile_report(world) : "");
    bench::check(PetscFinalize());
  });
}
