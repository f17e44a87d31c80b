#pragma once

#include "row.hpp"

#include <partita/comm/communicator.hpp>
#include <partita/core/error.hpp>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace partita::bench {

/// One way to do a job. Every rank calls `run`.
struct Contender {
  std::string name;
  std::function<void()> run;
};

/// Raised on every rank by a peer whose solve fails. In its trial, that takes it out of the running.
struct GaveUp : Error {
  using Error::Error;
};

struct Job {
  std::string name;
  std::string input;
  /// The least ratio of the peer's time to Partita's that counts as met.
  std::optional<double> target{};
  /// How many times one call does the job.
  int repeats = 1;
  bool is_large = true;
  /// For a job that starts ranks of its own.
  std::optional<int> ranks{};
};

struct Settings {
  /// Only jobs whose name starts with `job` run, on the inputs whose name contains `input`.
  std::string job;
  std::string input;
  /// The table of the rows on large inputs. The others go into the table `small`.
  std::string table;
  /// The folders of real matrices and of tetrahedral meshes, if any.
  std::filesystem::path data;
  std::filesystem::path meshes;
};

/// Times jobs, and prints each as a `Row`.
class Harness {
public:
  Harness(Communicator world, Settings settings) : world_(std::move(world)), settings_(std::move(settings)) {}

  const Communicator& world() const { return world_; }
  const Settings& settings() const { return settings_; }
  bool wants_input(std::string_view input) const { return input.contains(settings_.input); }
  bool wants(std::string_view job) const { return job.starts_with(settings_.job); }
  /// Whether it wants any job whose name starts with `group`.
  bool wants_group(std::string_view group) const { return wants(group) || settings_.job.starts_with(group); }

  /// Picks the fastest peer, then alternates it with `ours`. Reports the median and the extremes of
  /// the pairwise ratios of the slowest rank's time.
  void compare(const Job& job, const std::function<void()>& ours, const std::vector<Contender>& peers) const;

  /// Reports the median time of a job that has no peer.
  void time(const Job& job, const std::function<void()>& ours) const;

  /// The slowest rank's time per call.
  double seconds(const std::function<void()>& run, int calls = 1) const;
  /// The most resident memory while `run` runs, summed over the ranks: all of it, and what `run` added.
  std::pair<double, double> peak_bytes(const std::function<void()>& run) const;

  /// Fills in the table and the ranks, unless the row has them.
  void print(Row row) const;

private:
  /// How many calls of a job are enough to time, and the seconds per call that this showed.
  struct Calibration {
    int calls;
    double seconds;
  };

  Calibration calibrate(const std::function<void()>& run) const;

  Communicator world_;
  Settings settings_;
};

/// Raises an `Error` unless the two sides agree to the relative `tolerance`.
void require_close(std::string_view what, double ours, double theirs, double tolerance = 1e-10);

inline std::string size_name(std::int64_t size) { return std::format("{:g}", static_cast<double>(size)); }

/// Keeps the compiler from dropping the computation of `value`.
inline void keep(double value) { asm volatile("" : : "g"(value) : "memory"); }

void multigrid(const Harness& harness);
void products(const Harness& harness);
void assembly(const Harness& harness);
void solvers(const Harness& harness);
void reading(const Harness& harness);
void vectors(const Harness& harness);
void bandwidth(const Harness& harness);
void metrics(const Harness& harness);
void exchanges(const Harness& harness);
void programs(const Harness& harness);
void threads(const Harness& harness);
void growth(const Harness& harness);

/// Of one side, from the first wanted mesh to its solution.
void peak_memory(const Harness& harness, std::string_view side);

}  // namespace partita::bench
