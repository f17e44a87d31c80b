#include "program.hpp"

#include <partita/comm/agree.hpp>
#include <partita/comm/binary_file.hpp>
#include <partita/comm/collectives.hpp>
#include <partita/comm/environment.hpp>
#include <partita/comm/profile_report.hpp>
#include <partita/config.hpp>

#include <print>
#include <unistd.h>

namespace partita::program {
namespace {

std::string readable(const Json& value) {
  if (value.is_object()) {
    std::string text;
    for (const auto& [key, part] : value.items()) {
      text += compose("{}{} {:.3g}", text.empty() ? "" : ", ", key, part.get<double>());
    }
    return text;
  }
  if (value.is_boolean()) {
    return value.get<bool>() ? "yes" : "no";
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string table_of(const Json& report) {
  std::string text;
  std::size_t width = 0;
  for (const auto& [key, value] : report.items()) {
    width = std::max(width, key.size());
  }
  for (const auto& [key, value] : report.items()) {
    std::string label = key;
    std::ranges::replace(label, '_', ' ');
    text += compose("{:<{}}  {}\n", label, width, readable(value));
  }
  return text;
}

}  // namespace

Json number(double value) {
  if (std::isfinite(value)) {
    return value;
  }
  return std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf";
}

void offer_reproducible(CLI::App& app) {
  app.add_flag("--reproducible")->description("Give the same bits on any number of ranks");
}

int run(CLI::App& app, int argc, char** argv, const std::function<Outcome(const Communicator&)>& work) {
  bool json = false;
  bool profile = false;

  app.add_flag("--profile", profile, "Print time, messages and bytes per phase to standard error");
  app.add_flag("--json", json, "Print the report as one JSON object");
  app.set_version_flag("--version", version);

  return partita::run(argc, argv, [&](const Communicator& world) {
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return world.is_root() ? app.exit(request) : 0;
    } catch (const CLI::ParseError& error) {
      throw Error("{}\nRun {} --help for the options.", error.what(), app.get_name());
    }
    const CLI::Option* const reproducible = app.get_option_no_throw("--reproducible");
    world.set_options({.reproducible = reproducible != nullptr && reproducible->as<bool>()});
    set_profiling(profile);
    const auto clear_status = [&](const void*) { show_status(world, ""); };
    const Outcome outcome = [&] {
      const std::unique_ptr<const void, decltype(clear_status)> guard(&world, clear_status);
      return work(world);
    }();
    const std::string phases = profile ? profile_report(world) : "";
    bool is_written = true;
    if (world.is_root()) {
      std::print(stderr, "{}", phases);
      const std::string report = json ? outcome.report.dump() + '\n' : table_of(outcome.report);
      is_written = std::fputs(report.c_str(), stdout) >= 0 && std::fflush(stdout) == 0;
    }
    raise_first(world, is_written
                           ? std::nullopt
                           : std::optional("cannot write the report: " + std::generic_category().message(errno)));
    return outcome.status;
  });
}

VectorFile open_vector(const Communicator& comm, const std::string& path) {
  VectorFile file(comm, path);
  if (const auto& title = file.title()) {
    remark(comm, compose("{}: skipped the title line {:?}", path, title->substr(0, 60)));
  }
  return file;
}

void check_outputs(const Communicator& comm, const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
  const auto resolved = [](const std::string& name) {
    std::error_code ignored;  // What is wrong with a path shows when its file is opened.
    return std::filesystem::weakly_canonical(std::filesystem::absolute(name, ignored), ignored);
  };
  for (const std::string& path : outputs) {
    if (!path.empty()) {
      const OutputFile trial(comm, path);
      const bool clashes = std::ranges::contains(inputs, resolved(path), resolved);
      raise_first(comm, clashes ? std::optional(path + ": this run already uses that file") : std::nullopt);
      inputs.push_back(path);
    }
  }
}

void show_status(const Communicator& comm, std::string_view text) {
  static const bool is_terminal = isatty(STDERR_FILENO) != 0;
  if (comm.is_root() && is_terminal) {
    std::print(stderr, "\033[K{}\r", text);
  }
}

std::function<void(int, double)> progress(const Communicator& comm) {
  return [comm, last = std::chrono::steady_clock::now()](int iteration, double residual) mutable {
    if (const auto now = std::chrono::steady_clock::now(); now - last > std::chrono::milliseconds(100)) {
      last = now;
      show_status(comm, compose("iteration {}: residual {:.2e}", iteration, residual));
    }
  };
}

void remark(const Communicator& comm, std::string_view text) {
  show_status(comm, "");
  if (comm.is_root()) {
    std::println(stderr, "{}", text);
  }
}

double Stopwatch::lap() {
  fence();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  const double slowest = all_reduce(comm_, elapsed.count(), Op::max);
  start_ = std::chrono::steady_clock::now();
  return slowest;
}

}  // namespace partita::program
