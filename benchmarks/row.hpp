#pragma once

#include <nlohmann/json.hpp>

#include <string>

namespace partita::bench {

/// One measurement. The benchmarks print each as a line of JSON, and the report reads those.
struct Row {
  /// The table that it belongs in.
  std::string table{};
  std::string job;
  std::string input;
  int ranks = 0;
  /// Empty for a time alone.
  std::string peer{};
  /// Seconds, or bytes if `is_memory`.
  double ours = 0;
  double theirs = 0;
  bool is_memory = false;
  /// The peer's cost over Partita's, with the least and the most that were seen.
  double ratio = 0;
  double lowest = 0;
  double highest = 0;
  /// The least ratio that counts as met, or zero.
  double target = 0;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Row, table, job, input, ranks, peer, ours, theirs, is_memory, ratio, lowest, highest,
                                 target)
};

}  // namespace partita::bench
