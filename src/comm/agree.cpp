#include <partita/comm/agree.hpp>

#include <partita/comm/collectives.hpp>

#include <array>

namespace partita {

void raise_first(const Communicator& comm, const std::optional<std::string>& message) {
  const int first = all_reduce(comm, message ? comm.rank() : comm.size(), Op::min);
  if (first < comm.size()) {
    throw Error("{}", broadcast(comm, message.value_or(""), first));
  }
}

void require_same(const Communicator& comm, std::int64_t value, std::string_view what) {
  std::array extremes{value, ~value};
  all_reduce(comm, std::span(extremes), Op::max);
  if (extremes[0] != ~extremes[1]) {
    const std::int64_t on_root = broadcast(comm, value);
    agree(comm, [&] {
      if (value != on_root) {
        throw LocalError("{} is {} here, but {} on rank 0", what, value, on_root);
      }
    });
  }
}

void require_root(const Communicator& comm, int root) {
  require_same(comm, root, "the root");
  detail::require_rank(comm, root);
}

std::size_t memory_per_rank(const Communicator& comm) {
  const MemoryLimit limit = memory_limit();
  return std::min(limit.process, limit.machine / comm.ranks_on_this_machine());
}

void require_memory(const Communicator& comm, double bytes, std::string_view what) {
  constexpr double trifle = 64e6;  // Not worth the communicator that counting a machine's ranks takes.
  if (all_reduce(comm, bytes, Op::max) < trifle) {
    return;
  }
  const auto available = static_cast<double>(memory_per_rank(comm));
  raise_first(comm, bytes <= available
                        ? std::nullopt
                        : std::optional(compose("{} would take {:.1f} GB on rank {}, which has {:.1f} GB; use more "
                                                "machines",
                                                what, bytes / 1e9, comm.rank(), available / 1e9)));
}

}  // namespace partita
