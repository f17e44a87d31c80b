#pragma once

#include <partita/comm/communicator.hpp>

#include <functional>
#include <string_view>
#include <type_traits>

namespace partita {

/// Starts MPI unless it is running. If this call started it, it is finalized when the program exits.
void start_mpi();
/// Whether MPI calls are still allowed.
bool mpi_is_running();
/// Prints `message` with this rank's number, and ends every rank with a nonzero status.
[[noreturn]] void abort_job(std::string_view message) noexcept;

namespace detail {
int run(int& argc, char** argv, const std::function<int(const Communicator&)>& body);
}

/// Runs `body(world)` between starting and finalizing MPI, unless the application started it, and
/// returns an exit status: `body`'s own, or 0 if it returns nothing. An `Error` is printed once and
/// gives 2. Any other exception is printed with its rank and aborts the job. Collective.
template <std::invocable<const Communicator&> Body> int run(int& argc, char** argv, Body&& body) {
  return detail::run(argc, argv, [&](const Communicator& world) -> int {
    if constexpr (std::is_void_v<std::invoke_result_t<Body, const Communicator&>>) {
      body(world);
      return 0;
    } else {
      return body(world);
    }
  });
}

}  // namespace partita
