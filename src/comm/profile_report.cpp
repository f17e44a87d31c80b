#include <partita/comm/profile_report.hpp>

#include <partita/comm/mail.hpp>

#include <algorithm>
#include <array>

namespace partita {
namespace {

struct Record {
  std::array<char, 40> name{};
  std::int64_t calls = 0;
  double seconds = 0;
  Traffic sent;
};

std::string summarize(std::span<const Record> records, int ranks) {
  const auto [least, most] = std::ranges::minmax(records, {}, &Record::seconds);
  const Traffic sent = std::ranges::fold_left(records | std::views::transform(&Record::sent), Traffic{}, std::plus{});
  return compose("{:<24} {:>8} {:>10.4f} {:>10.4f} {:>10} {:>12} {:>14}\n", most.name.data(),
                 std::ranges::max(records, {}, &Record::calls).calls, std::ssize(records) < ranks ? 0.0 : least.seconds,
                 most.seconds, sent.messages, sent.collectives / ranks, sent.bytes);
}

}  // namespace

std::string profile_report(const Communicator& comm) {
  std::vector<Record> mine;
  for (const PhaseTotals& phase : recorded_phases()) {
    mine.push_back({.calls = phase.calls, .seconds = phase.seconds, .sent = phase.sent});
    phase.name.copy(mine.back().name.data(), mine.back().name.size() - 1);
  }
  Buffer<Record> records = gather<Record>(comm, mine).items;
  if (!comm.is_root()) {
    return {};
  }
  std::string report = compose("{:<24} {:>8} {:>10} {:>10} {:>10} {:>12} {:>14}\n", "phase", "calls", "least s",
                               "most s", "messages", "collectives", "bytes");
  for (std::span<Record> rest = records; !rest.empty();) {
    const auto name = rest.front().name;
    const auto others = std::ranges::stable_partition(rest, [&](const Record& record) { return record.name == name; });
    report += summarize({rest.begin(), others.begin()}, comm.size());
    rest = others;
  }
  return report;
}

}  // namespace partita
