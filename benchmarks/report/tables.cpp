#include "report.hpp"

#include <format>
#include <ranges>

namespace partita::bench {
namespace {

using Cells = std::vector<std::string>;

std::string line_of(const Cells& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) {
    line += cell.empty() ? " |" : " " + cell + " |";
  }
  return line + '\n';
}

std::string head_of(const Cells& titles) { return line_of(titles) + line_of(Cells(titles.size(), "---")); }

std::string readable(double seconds) {
  return seconds >= 0.9995      ? std::format("{:.3g} s", seconds)
         : seconds >= 0.9995e-3 ? std::format("{:.3g} ms", seconds * 1e3)
                                : std::format("{:.3g} µs", seconds * 1e6);
}

std::string ratio_of(const Row& row) {
  return std::format("{1}{0:.2f}{1}", row.ratio, row.ratio < row.target ? "**" : "");
}

/// One line per job and input, with a column per rank count.
std::string comparisons(std::span<const Row> rows) {
  const auto columns = grouped(rows, [](const Row& row) { return row.ranks; });
  Cells titles{"Job", "Input", "Peer", "Time"};
  for (const auto& column : columns) {
    titles.emplace_back(columns.size() == 1 ? "Ratio" : column.front().ranks == 1 ? "1 rank" : "2 ranks");
  }
  titles.emplace_back("Target");
  std::string text = head_of(titles);
  for (const auto& job : grouped(rows, [](const Row& row) { return row.job; })) {
    std::string name = job.front().job.substr(job.front().job.contains(": ") ? job.front().job.find(": ") + 2 : 0);
    for (const auto& input : grouped(job, [](const Row& row) { return row.input; })) {
      const Row& last = input.back();
      Cells cells{std::exchange(name, ""), last.input, last.peer, readable(last.ours)};
      for (const auto& column : columns) {
        const auto row = std::ranges::find(input, column.front().ranks, &Row::ranks);
        cells.push_back(row == input.end() ? ""
                        : row->peer.empty()
                            ? readable(row->ours)
                            : std::format("{} ({:.2f}-{:.2f})", ratio_of(*row), row->lowest, row->highest));
      }
      cells.push_back(last.target > 0 ? std::format("{:.2g}", last.target) : "");
      text += line_of(cells);
    }
  }
  return text;
}

/// One line per `line(row)` and one column per `column(row)`. `cell` gets the rows that have both.
std::string crossed(std::span<const Row> rows, const std::string& corner, std::string Row::* line, const auto& column,
                    const auto& cell) {
  Cells titles{corner};
  for (const auto& group : grouped(rows, column)) {
    titles.push_back(column(group.front()));
  }
  std::string text = head_of(titles);
  for (const auto& group : grouped(rows, [&](const Row& row) { return row.*line; })) {
    Cells cells{group.front().*line};
    for (const std::string& title : titles | std::views::drop(1)) {
      const std::vector<Row> chosen(std::from_range,
                                    group | std::views::filter([&](const Row& row) { return column(row) == title; }));
      cells.push_back(chosen.empty() ? "" : cell(chosen));
    }
    text += line_of(cells);
  }
  return text;
}

}  // namespace

std::string table_of(std::span<const Row> rows) {
  const std::string& table = rows.front().table;
  if (table == "memory") {
    return crossed(
        rows, "Input", &Row::input, [](const Row& row) { return row.peer; },
        [](const std::vector<Row>& one) { return std::format("{:.0f} MB", one.front().ours / 1e6); });
  }
  if (table == "growth") {
    return crossed(
        rows, "Step", &Row::job, [](const Row& row) { return row.input; },
        [](const std::vector<Row>& both) {
          return std::format("{:.0f} and {:.0f}", 10 / both.front().ratio, 10 / both.back().ratio);
        });
  }
  if (table == "small") {
    return crossed(
        rows, "Job", &Row::job, [](const Row& row) { return std::string(row.ranks == 1 ? "1 rank" : "2 ranks"); },
        [](const std::vector<Row>& all) {
          const auto [lowest, highest] = std::ranges::minmax(all, {}, &Row::ratio);
          return all.size() == 1 ? ratio_of(lowest) : ratio_of(lowest) + " to " + ratio_of(highest);
        });
  }
  return comparisons(rows);
}

}  // namespace partita::bench
