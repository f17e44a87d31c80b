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
constexpr int pairs_of_long_jobs = 5;

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[std::lround(share * static_cast<double>(values.size() - 1))];
}

std::string readable(double seconds) {
  return seconds >= 1      ? compose("{:.3g} s", seconds)
         : seconds >= 1e-3 ? compose("{:.3g} ms", seconds * 1e3)
                           : compose("{:.3g} us", seconds * 1e6);
}

}  // namespace

Harness::Harness(Communicator world, std::string filter, std::filesystem::path data, bool json)
    : world_(std::move(world)), filter_(std::move(filter)), data_(std::move(data)), json_(json) {}

double Harness::seconds(const std::function<void()>& run, int calls) const {
  world_.barrier();
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) {
    run();
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return all_reduce(world_, elapsed.count(), Op::max) / calls;
}

std::function<double()> Harness::calibrated(const std::function<void()>& run) const {
  int calls = 1;
  if (seconds(run, 1) < 10 * seconds_per_sample) {
    while (seconds(run, calls) * calls < seconds_per_sample / 2) {
      calls *= 4;
    }
  }
  return [this, &run, calls] { return seconds(run, calls); };
}

void Harness::compare(const Job& job, const std::function<void()>& ours, const std::vector<Contender>& peers) const {
  if (!wants(job.name)) {
    return;
  }
  const std::vector<std::function<double()>> timers(
      std::from_range, peers | std::views::transform([&](const Contender& peer) { return calibrated(peer.run); }));
  std::vector<double> best_times(peers.size(), std::numeric_limits<double>::infinity());
  for (int trial = 0; trial < (peers.size() > 1 ? 3 : 0); ++trial) {
    for (auto [best, timer] : std::views::zip(best_times, timers)) {
      best = std::min(best, timer());
    }
  }
  const auto winner = std::ranges::min_element(best_times) - best_times.begin();
  const auto our_timer = calibrated(ours);

  std::vector<double> our_times;
  std::vector<double> their_times;
  std::vector<double> ratios;
  while (std::ssize(ratios) < (!ratios.empty() && their_times.front() > 0.5 ? pairs_of_long_jobs : pairs)) {
    our_times.push_back(our_timer());
    their_times.push_back(timers[winner]());
    ratios.push_back(their_times.back() / our_times.back());
  }
  const double ratio = quantile(ratios, 0.5);
  if (world_.is_root() && json_) {
    const nlohmann::ordered_json row{{"job", job.name},
                                     {"input", job.input},
                                     {"ranks", world_.size()},
                                     {"seconds", quantile(our_times, 0.5) / job.repeats},
                                     {"peer", peers[winner].name},
                                     {"peer_seconds", quantile(their_times, 0.5) / job.repeats},
                                     {"ratio", ratio},
                                     {"quartiles", {quantile(ratios, 0.25), quantile(ratios, 0.75)}},
                                     {"target", job.target ? nlohmann::ordered_json(*job.target) : nullptr}};
    std::println("{}", row.dump());
  } else if (world_.is_root()) {
    std::println("| {} | {} | {} | {} | {} | {} | {:.2f} | {:.2f}-{:.2f} | {} |", job.name, job.input, world_.size(),
                 readable(quantile(our_times, 0.5) / job.repeats), peers[winner].name,
                 readable(quantile(their_times, 0.5) / job.repeats), ratio, quantile(ratios, 0.25),
                 quantile(ratios, 0.75),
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
