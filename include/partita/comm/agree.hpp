#pragma once

#include <partita/comm/communicator.hpp>
#include <partita/core/error.hpp>

#include <cstdint>
#include <new>
#include <optional>
#include <string>

namespace partita {

/// If any rank passes a message, raises that of the lowest such rank as an `Error` on all. Collective.
void raise_first(const Communicator& comm, const std::optional<std::string>& message);

/// Runs `work`, which must not communicate, and returns the message of its `LocalError`, if any.
std::optional<std::string> failure_of(const std::invocable auto& work) {
  try {
    work();
    return std::nullopt;
  } catch (const LocalError& error) {
    return error.what();
  } catch (const std::bad_alloc&) {
    return "out of memory";
  }
}

/// Runs `work`, which must not communicate, and returns its result. A `LocalError` or a failed
/// allocation on any rank becomes the same `Error` on all, naming that rank. Collective.
template <std::invocable Work> auto agree(const Communicator& comm, const Work& work) {
  if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
    const auto failure = failure_of(work);
    raise_first(comm, failure ? std::optional(compose("rank {}: {}", comm.rank(), *failure)) : std::nullopt);
  } else {
    std::optional<std::invoke_result_t<Work>> result;
    agree(comm, [&] { result.emplace(work()); });
    return std::move(result).value();
  }
}

/// The same for work without a result, where the message names a `place`, such as a file, rather than the rank.
void agree_at(const Communicator& comm, std::string_view place, const std::invocable auto& work) {
  raise_first(comm,
              failure_of(work).transform([&](const std::string& cause) { return compose("{}: {}", place, cause); }));
}

/// Raises an `Error` unless all ranks pass the same `value`. Collective.
void require_same(const Communicator& comm, std::int64_t value, std::string_view what);

/// Raises an `Error` unless all ranks pass the same `root`, and that is one of them. Collective.
void require_root(const Communicator& comm, int root);

/// The bytes that this rank may use, if those on its machine share it evenly. Collective.
std::size_t memory_per_rank(const Communicator& comm);

/// Raises an `Error` if ranks that each need `bytes` would not fit in memory. Collective.
void require_memory(const Communicator& comm, double bytes, std::string_view what);

}  // namespace partita
