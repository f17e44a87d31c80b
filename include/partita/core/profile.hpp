#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace partita {

/// What this rank has sent since the program began.
struct Traffic {
  std::int64_t messages = 0;     ///< Messages to single ranks.
  std::int64_t bytes = 0;        ///< Their bytes, and this rank's part of each collective.
  std::int64_t collectives = 0;  ///< Calls that involve every rank.

  Traffic operator+(const Traffic& other) const;
  Traffic operator-(const Traffic& other) const;
  bool operator==(const Traffic&) const = default;
};

Traffic& traffic();

/// The totals of one named phase on this rank, nested phases included.
struct PhaseTotals {
  std::string name;
  std::int64_t calls = 0;
  double seconds = 0;
  Traffic sent;
};

/// Turns the recording of phases on or off. It starts off.
void set_profiling(bool on);
/// The phases recorded so far, in order of first use.
const std::vector<PhaseTotals>& recorded_phases();

/// Marks a scope as a phase of the profile and as a region for Kokkos tools.
class Phase {
public:
  explicit Phase(const char* name);
  ~Phase();
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;

private:
  int index_ = -1;
  bool is_region_;
  std::chrono::steady_clock::time_point start_;
  Traffic sent_before_;
};

}  // namespace partita
