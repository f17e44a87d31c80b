// partita-bench-report [PAGE] < ROWS
// Prints the benchmarks' rows as tables. Given a page, it instead replaces the table after each `<!-- NAME -->` there,
// and draws the multigrid rows as a chart beside the page.
#include "report.hpp"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <print>

int main(int argc, char** argv) {
  using namespace partita::bench;
  std::vector<Row> rows;
  for (std::string line; std::getline(std::cin, line);) {
    rows.push_back(nlohmann::json::parse(line));
  }
  const auto tables = grouped(rows, [](const Row& row) { return row.table; });
  if (argc < 2) {
    for (const auto& table : tables) {
      std::println("{}", table_of(table));
    }
    return 0;
  }

  std::string page = (std::ostringstream() << std::ifstream(argv[1]).rdbuf()).str();
  for (const auto& table : tables) {
    const std::string marker = std::format("<!-- {} -->\n", table.front().table);
    if (!page.contains(marker)) {
      std::print(stderr, "{} lacks the line {}", argv[1], marker);
      return 2;
    }
    const std::size_t start = page.find(marker) + marker.size();
    page.replace(start, page.find("\n\n", start - 1) + 1 - start, table_of(table));
    if (table.front().table == "multigrid") {
      std::ofstream(std::filesystem::path(argv[1]).replace_extension(".svg")) << chart_of(table);
    }
  }
  return std::ofstream(argv[1]) << page << std::flush ? 0 : 2;
}
