#include "model.hpp"

#include <partita/io/matrix_market.hpp>
#include <partita/io/petsc_binary.hpp>

#include <cstdio>

namespace partita::bench {
namespace {

/// Times whole jobs, from the launcher to the exit. The working folder holds the meshes and `bin`.
class Launches {
public:
  Launches(const Harness& harness, int ranks) : harness_(&harness), ranks_(ranks) {}

  void solve(const std::string& input) const {
    std::vector<Contender> peers;
    for (const MultigridRoute& route : multigrid_routes) {
      peers.push_back(
          {std::string(route.name), command(compose("petsc-peer solve a.bin {} {}", true_residual_cg, route.options))});
    }
    harness_->compare(job("partita-solve", input), command("partita-solve a.bin"), peers);
  }

  void distance(const std::string& input) const {
    const std::string ours = "partita-distance x.bin y.bin --metric Euclidean --json";
    const std::string theirs = "petsc-peer distance x.bin y.bin";
    require_close("partita-distance", nlohmann::json::parse(output_of(ours))["Euclidean"],
                  std::stod(output_of(theirs)));
    harness_->compare(job("partita-distance", input), command(ours), {{"VecLoad, VecAXPY, VecNorm", command(theirs)}});
  }

  void fem(const std::string& input, std::string_view arguments) const {
    harness_->time(job("partita-fem", input), command(compose("partita-fem {}", arguments)));
  }

private:
  Job job(std::string_view program, const std::string& input) const {
    return {.name = compose("program: {}", program), .input = input, .ranks = ranks_};
  }

  std::function<void()> command(const std::string& line) const {
    return [*this, line] { output_of(line); };
  }

  std::string output_of(const std::string& line) const {
    // NOLINTNEXTLINE(bugprone-command-processor): the line is the benchmark's own.
    std::FILE* const pipe = popen(compose(R"("$MPIEXEC" --bind-to core -n {} bin/{})", ranks_, line).c_str(), "r");
    std::string output(4096, 0);
    output.resize(pipe != nullptr ? std::fread(output.data(), 1, output.size(), pipe) : 0);
    if (pipe == nullptr || pclose(pipe) != 0) {
      throw GaveUp("failed: {}", line);
    }
    return output;
  }

  const Harness* harness_;
  int ranks_;
};

}  // namespace

void programs(const Harness& harness) {
  if (!harness.wants_group("program")) {
    return;
  }
  const Settings& settings = harness.settings();
  const std::array both{Launches(harness, 1), Launches(harness, 2)};
  const auto solve = [&](const std::string& input, const PartitionedSparseMatrix<double>& a) {
    write_petsc_binary("a.bin", a);
    std::ranges::for_each(both, [&](const Launches& launches) { launches.solve(input); });
  };

  std::vector<Model::Description> models = Model::all(harness, "program");
  std::erase_if(models, [](const auto& model) { return model.components > 1 || (model.is_large && !model.is_main()); });
  for (const Model::Description& input : models) {
    solve(input.name, Model(harness, input).constrained_system().matrix);
  }
  if (!settings.data.empty()) {
    solve("bcsstk16", read_matrix_market<double>(harness.world(), settings.data / "matrices/bcsstk16.mtx"));
  }

  for (const GlobalId size : {1'000, 40'000'000}) {
    write_petsc_binary("x.bin", rough_vector(Partition::uniform(harness.world(), size), 1));
    write_petsc_binary("y.bin", rough_vector(Partition::uniform(harness.world(), size), 2));
    std::ranges::for_each(both, [&](const Launches& launches) { launches.distance(size_name(size)); });
  }
  for (const char* file : {"a.bin", "x.bin", "y.bin"}) {
    std::filesystem::remove(file);
  }

  for (const Launches& launches : both) {
    launches.fem("Poisson, hexahedra, 10^3", "--box 9");
    launches.fem("Poisson, hexahedra, 100^3", "--box 99");
    launches.fem("Poisson, tetrahedra", "fine.msh");
    launches.fem("elasticity, tetrahedra", "coarse.msh --problem elasticity");
  }
}

}  // namespace partita::bench
