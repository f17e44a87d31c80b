#pragma once

#include <partita/comm/communicator.hpp>
#include <partita/io/vector_file.hpp>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <chrono>
#include <functional>

// What the command-line programs share: parsing, common options and reports.

namespace partita::program {

using Json = nlohmann::ordered_json;

/// A JSON number, or for one that is not finite the string "nan", "inf" or "-inf".
Json number(double value);

/// What a program found. The readable form lists the same fields as the JSON.
struct Outcome {
  Json report;
  int status = 0;
};

/// Adds `--reproducible`, which `run` passes on to the communicator.
void offer_reproducible(CLI::App& app);

/// Adds `--json`, `--profile` and `--version` to `app`, parses the arguments, runs
/// `work` and prints its report from rank 0. Returns the exit status.
int run(CLI::App& app, int argc, char** argv, const std::function<Outcome(const Communicator&)>& work);

/// Opens a vector file, and says so if it has a title line to skip. Collective.
VectorFile open_vector(const Communicator& comm, const std::string& path);

/// Finds out before the work whether the outputs can be written, and would overwrite no input or each other.
/// Empty names are skipped. Collective.
void check_outputs(const Communicator& comm, const std::vector<std::string>& outputs, std::vector<std::string> inputs);

/// On a terminal, shows what the program is doing, in place of the last such text.
void show_status(const Communicator& comm, std::string_view text);

/// A monitor that shows a solve's residual as the status.
std::function<void(int, double)> progress(const Communicator& comm);

/// Prints a line to standard error, from rank 0.
void remark(const Communicator& comm, std::string_view text);

/// Measures consecutive stages by the slowest rank.
class Stopwatch {
public:
  explicit Stopwatch(Communicator comm) : comm_(std::move(comm)) {}

  /// The seconds since the last lap. Collective.
  double lap();

private:
  Communicator comm_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace partita::program
