#include <partita/core/threads.hpp>

#include <partita/core/memory.hpp>

#include <exception>
#include <mutex>

namespace partita {
namespace {

using HostExecution = Kokkos::DefaultHostExecutionSpace;

int thread_limit = std::numeric_limits<int>::max();

}  // namespace

int available_threads() {
  start_kokkos();
  // NOLINTNEXTLINE(readability-static-accessed-through-instance): it is static in Kokkos 3 only.
  return std::min(thread_limit, HostExecution().concurrency());
}

void limit_threads(int most) { thread_limit = std::max(most, 1); }

void detail::run_parts(const char* label, int parts, void (*call)(const void* body, int part), const void* body) {
  if (parts == 1 && !Kokkos::Profiling::profileLibraryLoaded()) {
    call(body, 0);
    return;
  }
  thread_local std::string name;  // Keeps its room, so that a repeated loop allocates nothing.
  name = label;
  std::exception_ptr failure;
  std::once_flag has_failed;
  Kokkos::parallel_for(name, Kokkos::RangePolicy<HostExecution>(0, parts), [&](auto part) {
    try {
      call(body, static_cast<int>(part));
    } catch (...) {
      std::call_once(has_failed, [&] { failure = std::current_exception(); });
    }
  });
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace partita
