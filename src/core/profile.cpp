#include <partita/core/profile.hpp>

#include <partita/core/memory.hpp>

#include <algorithm>

namespace partita {
namespace {

bool profiling = false;
std::vector<PhaseTotals> phases;

}  // namespace

Traffic Traffic::operator+(const Traffic& other) const {
  return {.messages = messages + other.messages,
          .bytes = bytes + other.bytes,
          .collectives = collectives + other.collectives};
}

Traffic Traffic::operator-(const Traffic& other) const {
  return {.messages = messages - other.messages,
          .bytes = bytes - other.bytes,
          .collectives = collectives - other.collectives};
}

Traffic& traffic() {
  static Traffic sent;
  return sent;
}

void set_profiling(bool on) { profiling = on; }

const std::vector<PhaseTotals>& recorded_phases() { return phases; }

Phase::Phase(const char* name) : is_region_(Kokkos::Profiling::profileLibraryLoaded()) {
  if (is_region_) {
    Kokkos::Profiling::pushRegion(std::string("partita::") + name);
  }
  if (profiling) {
    index_ = static_cast<int>(std::ranges::find(phases, name, &PhaseTotals::name) - phases.begin());
    if (index_ == std::ssize(phases)) {
      phases.emplace_back().name = name;
    }
    fence();
    sent_before_ = traffic();
    start_ = std::chrono::steady_clock::now();
  }
}

Phase::~Phase() {
  if (index_ >= 0) {
    fence();
    PhaseTotals& totals = phases[index_];
    totals.calls += 1;
    totals.seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    totals.sent = totals.sent + (traffic() - sent_before_);
  }
  if (is_region_) {
    Kokkos::Profiling::popRegion();
  }
}

}  // namespace partita
