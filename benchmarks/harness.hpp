#pragma once

#include <partita/comm/communicator.hpp>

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

struct Job {
  std::string name;
  std::string input;
  /// The least ratio of the peer's time to Partita's that counts as met.
  std::optional<double> target{};
  /// How many times one call does the job.
  int repeats = 1;
};

/// Times jobs, and prints each as a row of a Markdown table, or as a line of JSON.
class Harness {
public:
  /// Only jobs whose name starts with `filter` run. `data` is the folder of real matrices, if any.
  Harness(Communicator world, std::string filter, std::filesystem::path data, bool json);

  const Communicator& world() const { return world_; }
  const std::filesystem::path& data() const { return data_; }
  bool wants(std::string_view job) const { return job.starts_with(filter_); }
  /// Whether it wants any job whose name starts with `group`.
  bool wants_group(std::string_view group) const { return wants(group) || filter_.starts_with(group); }

  /// Picks the fastest peer, then alternates it with `ours`. Reports the median and the quartiles of
  /// the pairwise ratios of the slowest rank's time.
  void compare(const Job& job, const std::function<void()>& ours, const std::vector<Contender>& peers) const;

private:
  /// Calls `run` often enough to be timed, and returns a function that gives the seconds per call.
  std::function<double()> calibrated(const std::function<void()>& run) const;
  double seconds(const std::function<void()>& run, int calls) const;

  Communicator world_;
  std::string filter_;
  std::filesystem::path data_;
  bool json_;
};

/// Raises an `Error` unless the two sides agree to the relative `tolerance`.
void require_close(std::string_view what, double ours, double theirs, double tolerance = 1e-10);

/// Keeps the compiler from dropping the computation of `value`.
inline void keep(double value) { asm volatile("" : : "g"(value) : "memory"); }

void products(const Harness& harness);
void reading(const Harness& harness);
void vectors(const Harness& harness);
void metrics(const Harness& harness);
void exchanges(const Harness& harness);

}  // namespace partita::bench
