#include "harness.hpp"

#include <partita/comm/collectives.hpp>

#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <print>
#include <ranges>

namespace partita::bench {
namespace {

constexpr double seconds_per_sample = 0.03;
constexpr int pairs = 11;
constexpr double long_job_seconds = 0.4;
constexpr int pairs_of_long_jobs = 3;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double status_bytes(std::string_view name) {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != name;) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

}  // namespace

double Harness::seconds(const std::function<void()>& run, int calls) const {
  world_.barrier();
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) {
    run();
  }
  fence();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return all_reduce(world_, elapsed.count(), Op::max) / calls;
}

Harness::Calibration Harness::calibrate(const std::function<void()>& run) const {
  Calibration found{.calls = 1, .seconds = seconds(run, 1)};
  if (found.seconds < long_job_seconds) {
    for (found.seconds = seconds(run, 1); found.seconds * found.calls < seconds_per_sample / 2;
         found.seconds = seconds(run, found.calls)) {
      found.calls *= 4;
    }
    found.seconds = std::min({found.seconds, seconds(run, found.calls), seconds(run, found.calls)});
  }
  return found;
}

std::pair<double, double> Harness::peak_bytes(const std::function<void()>& run) const {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;  // Forgets the earlier peak.
  const double before = all_reduce(world_, status_bytes("VmRSS:"), Op::sum);
  run();
  const double peak = all_reduce(world_, status_bytes("VmHWM:"), Op::sum);
  return {peak, peak - before};
}

void Harness::print(Row row) const {
  row.table = row.table.empty() ? settings_.table : row.table;
  row.ranks = row.ranks == 0 ? world_.size() : row.ranks;
  if (world_.is_root()) {
    std::println("{}", nlohmann::json(row).dump());
    std::fflush(stdout);
  }
}

void Harness::compare(const Job& job, const std::function<void()>& ours, const std::vector<Contender>& peers) const {
  if (!wants(job.name) || !wants_input(job.input)) {
    return;
  }
  const auto trial_of = [&](const Contender& peer) {
    try {
      return calibrate(peer.run);
    } catch (const GaveUp& failure) {
      if (world_.is_root()) {
        std::println(stderr, "{}, {}: {} {}", job.name, job.input, peer.name, failure.what());
      }
      return Calibration{.calls = 1, .seconds = std::numeric_limits<double>::infinity()};
    }
  };
  const std::vector<Calibration> trials(std::from_range, peers | std::views::transform(trial_of));
  const auto winner = std::ranges::min_element(trials, {}, &Calibration::seconds) - trials.begin();
  const int our_calls = calibrate(ours).calls;
  std::vector<double> our_times;
  std::vector<double> their_times;
  std::vector<double> ratios;
  while (std::ssize(ratios) < (trials[winner].seconds < long_job_seconds ? pairs : pairs_of_long_jobs)) {
    our_times.push_back(seconds(ours, our_calls));
    their_times.push_back(seconds(peers[winner].run, trials[winner].calls));
    ratios.push_back(their_times.back() / our_times.back());
  }

  print({.table = job.is_large ? "" : "small",
         .job = job.name,
         .input = job.input,
         .ranks = job.ranks.value_or(0),
         .peer = peers[winner].name,
         .ours = median(our_times) / job.repeats,
         .theirs = median(their_times) / job.repeats,
         .ratio = median(ratios),
         .lowest = std::ranges::min(ratios),
         .highest = std::ranges::max(ratios),
         .target = job.target.value_or(0)});
}

void Harness::time(const Job& job, const std::function<void()>& ours) const {
  if (wants(job.name) && wants_input(job.input)) {
    std::vector<double> times(pairs_of_long_jobs);
    std::ranges::generate(times, [&] { return seconds(ours); });
    print({.job = job.name, .input = job.input, .ranks = job.ranks.value_or(0), .ours = median(times)});
  }
}

void require_close(std::string_view what, double ours, double theirs, double tolerance) {
  if (!(std::abs(ours - theirs) <= tolerance * std::abs(theirs))) {
    throw Error("{}: Partita computed {}, but the peer {}", what, ours, theirs);
  }
}

}  // namespace partita::bench
