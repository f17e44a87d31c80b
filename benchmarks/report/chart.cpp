#include "report.hpp"

#include <format>
#include <ranges>

namespace partita::bench {

std::string chart_of(std::span<const Row> rows) {
  constexpr int left = 210;
  constexpr int line = 17;
  const int ranks = std::ranges::max(rows, {}, &Row::ranks).ranks;
  const std::vector<Row> shown(std::from_range,
                               rows | std::views::filter([&](const Row& row) { return row.ranks == ranks; }));
  const double unit = 480 / std::ceil(std::ranges::max(shown, {}, &Row::highest).highest);
  const auto x_of = [&](double ratio) { return left + ratio * unit; };

  std::string body;
  int y = 40;
  for (const auto& job : grouped(shown, [](const Row& row) { return row.job; })) {
    body += std::format(R"(<text x="8" y="{}" font-weight="bold">{}</text>)"
                        "\n",
                        y + 12, job.front().job);
    for (y += line; const Row& row : job) {
      body += std::format(
          R"(<text x="{0}" y="{1}" text-anchor="end">{2}</text><rect x="{3}" y="{4}" width="{5:.0f}" height="13" fill="{6}"/>)"
          R"(<path d="M{7:.0f} {4}m0 6.5H{8:.0f}M{9:.0f} {4}v13" stroke="#222"/><text x="{10:.0f}" y="{1}">{11:.1f}</text>)"
          "\n",
          left - 6, y + 11, row.input, left, y, row.ratio * unit, row.ratio < row.target ? "#e69f00" : "#56b4e9",
          x_of(row.lowest), x_of(row.highest), x_of(row.target), x_of(std::max(row.highest, row.target)) + 5,
          row.ratio);
      y += line;
    }
    y += line / 2;
  }
  return std::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="730" height="{0}" font-family="sans-serif" font-size="12">)"
      "\n"
      R"(<rect width="100%" height="100%" fill="white"/><text x="8" y="16">PETSc's time over Partita's on {1} ranks, with its spread. )"
      R"(A tick marks the target, and orange misses it.</text>)"
      "\n"
      R"({2}<path d="M{3:.0f} 40V{0}" stroke="#888" stroke-dasharray="3"/><text x="{3:.0f}" y="36" text-anchor="middle">PETSc</text>)"
      "\n</svg>\n",
      y, ranks, body, x_of(1));
}

}  // namespace partita::bench
