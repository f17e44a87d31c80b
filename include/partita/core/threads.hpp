#pragma once

#include <partita/core/types.hpp>

#include <algorithm>

namespace partita {

/// The host threads that this rank's work runs on: all of Kokkos's, unless `limit_threads` said otherwise.
int available_threads();

/// Later work runs on at most this many threads. Tuned copies and plans keep the threads that they were made for.
void limit_threads(int most);

/// How many host threads are worth waking for `work` entries, if each thread needs `scratch` entries of its own.
inline int thread_count(Offset work, Offset scratch = 0) {
  const Offset useful = work / std::max<Offset>(8192, scratch);
  return useful < 2 ? 1 : static_cast<int>(std::min<Offset>(available_threads(), useful));
}

namespace detail {
void run_parts(const char* label, int parts, void (*call)(const void* body, int part), const void* body);
}

/// Calls `body(part)` for each of `parts` parts, each on a host thread, and passes on an exception of any. The body
/// must not make an `Array`, since Kokkos does not allocate within its loops.
template <class Body> void for_each_part(const char* label, int parts, const Body& body) {
  detail::run_parts(
      label, parts, [](const void* erased, int part) { (*static_cast<const Body*>(erased))(part); }, &body);
}

}  // namespace partita
