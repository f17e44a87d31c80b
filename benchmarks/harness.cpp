#include "harness.hpp"

#include <partita/comm/collectives.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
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

std::string readable(double seconds) {
  return seconds >= 1      ? compose("{:.3g} s", seconds)
         : seconds >= 1e-3 ? compose("{:.3g} ms", seconds * 1e3)
                           : compose("{:.3g} us", seconds * 1e6);
}

}  // namespace

double Harness::seconds(const std::function<void()>& run, int calls) const {
  world_.barrier();
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) {
    run();
  }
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

void Harness::report_memory(std::string_view input, std::string_view side, double bytes) const {
  if (world_.is_root() && settings_.json) {
    std::println("{}",
                 nlohmann::ordered_json{
                     {"job", "memory"}, {"input", input}, {"ranks", world_.size()}, {"side", side}, {"bytes", bytes}}
                     .dump());
  } else if (world_.is_root()) {
    const std::string size = compose("{:.0f} MB", bytes / 1e6);
    std::println("| memory | {} | {} | {} | | | |", input, world_.size(),
                 side == "Partita" ? size + " | |" : compose("| {} | {}", side, size));
  }
}

void Harness::compare(const Job& job, const std::function<void()>& ours, const std::vector<Contender>& peers) const {
  if (!wants(job.name) || !wants_input(job.input)) {
    return;
  }
  const std::vector<Calibration> trials(
      std::from_range, peers | std::views::transform([&](const Contender& peer) { return calibrate(peer.run); }));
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

  const double ratio = median(ratios);
  if (world_.is_root() && settings_.json) {
    const nlohmann::ordered_json row{{"job", job.name},
                                     {"input", job.input},
                                     {"ranks", world_.size()},
                                     {"seconds", median(our_times) / job.repeats},
                                     {"peer", peers[winner].name},
                                     {"peer_seconds", median(their_times) / job.repeats},
                                     {"ratio", ratio},
                                     {"spread", {std::ranges::min(ratios), std::ranges::max(ratios)}},
                                     {"target", job.target ? nlohmann::ordered_json(*job.target) : nullptr}};
    std::println("{}", row.dump());
  } else if (world_.is_root()) {
    std::println("| {} | {} | {} | {} | {} | {} | {:.2f} | {:.2f}-{:.2f} | {} |", job.name, job.input, world_.size(),
                 readable(median(our_times) / job.repeats), peers[winner].name,
                 readable(median(their_times) / job.repeats), ratio, std::ranges::min(ratios), std::ranges::max(ratios),
                 job.target ? compose("{:g}{}", *job.target, ratio < *job.target ? " **missed**" : "") : "");
    std::fflush(stdout);
  }
}

void require_close(std::string_view what, double ours, double theirs, double tolerance) {
  if (!(std::abs(ours - theirs) <= tolerance * std::abs(theirs))) {
    throw Error("{}: Partita computed {}, but the peer {}", what, ours, theirs);
  }
}

}  // namespace partita::bench
