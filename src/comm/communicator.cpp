#include <partita/comm/communicator.hpp>

#include "mpi_calls.hpp"

#include <partita/comm/environment.hpp>
#include <partita/config.hpp>
#include <partita/core/profile.hpp>

#include <array>
#include <climits>
#include <cstring>

namespace partita {

using detail::check;

namespace {

/// Every collective call of a checked build starts here, so mismatched calls still meet each other.
[[maybe_unused]] void require_same_call(const Communicator& comm, std::string_view name, std::uint64_t detail) {
  const auto key = static_cast<std::int64_t>(hash_of(std::hash<std::string_view>{}(name), detail) >> 1U);
  std::array extremes{key, -key};
  check(MPI_Allreduce(MPI_IN_PLACE, extremes.data(), 2, MPI_INT64_T, MPI_MAX, comm.native()), "MPI_Allreduce");
  if (extremes[0] == -extremes[1]) {
    return;
  }
  struct Call {
    std::int64_t key;
    std::array<char, 56> name;
  };
  Call mine{.key = key, .name = {}};
  name.copy(mine.name.data(), mine.name.size() - 1);
  std::vector<Call> calls(comm.size());
  check(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, calls.data(), sizeof mine, MPI_BYTE, comm.native()),
        "MPI_Allgather");
  const auto other = std::ranges::find_if(calls, [&](const Call& call) { return call.key != calls[0].key; });
  throw Error("ranks entered different collectives: rank 0 is in {}, and rank {} in {}{}", calls[0].name.data(),
              other - calls.begin(), other->name.data(), other->name == calls[0].name ? " with other arguments" : "");
}

}  // namespace

Communicator::State::~State() {
  if (handle != MPI_COMM_NULL && mpi_is_running()) {
    MPI_Comm_free(&handle);
  }
}

Communicator::Communicator(MPI_Comm parent, const CommunicatorOptions& options) : state_(std::make_shared<State>()) {
  start_mpi();
  start_kokkos();
  if (parent == MPI_COMM_NULL) {
    throw LocalError("cannot adopt MPI_COMM_NULL");
  }
  check(MPI_Comm_dup(parent, &state_->handle), "MPI_Comm_dup");
  check(MPI_Comm_set_errhandler(native(), MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check(MPI_Comm_rank(native(), &state_->rank), "MPI_Comm_rank");
  check(MPI_Comm_size(native(), &state_->size), "MPI_Comm_size");
  set_options(options);
}

void Communicator::set_options(const CommunicatorOptions& options) const {
  require_same(*this, options.reproducible ? 1 : 0, "the option reproducible");
  require_same(*this, std::to_underlying(options.transport), "the option transport");
  require_same(*this, static_cast<std::int64_t>(options.chunk_bytes), "the option chunk_bytes");
  if (options.chunk_bytes < sizeof(Wide) || options.chunk_bytes > INT_MAX) {
    throw Error("chunk_bytes is {}; it must lie between {} and {}", options.chunk_bytes, sizeof(Wide), INT_MAX);
  }
  state_->options = options;
}

Communicator Communicator::split(int colour) const {
  agree(*this, [&] {
    if (colour < 0) {
      throw LocalError("colour {} is negative", colour);
    }
  });
  State part;
  check(MPI_Comm_split(native(), colour, rank(), &part.handle), "MPI_Comm_split");
  return Communicator(part.handle, options());
}

int Communicator::ranks_on_this_machine() const {
  enter("ranks_on_this_machine");
  State machine;
  check(MPI_Comm_split_type(native(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine.handle), "MPI_Comm_split_type");
  check(MPI_Comm_size(machine.handle, &machine.size), "MPI_Comm_size");
  return machine.size;
}

void Communicator::barrier() const {
  enter("barrier");
  check(MPI_Barrier(native()), "MPI_Barrier");
}

void Communicator::enter(const char* name, std::uint64_t detail) const {
  if constexpr (checked_build) {
    require_same_call(*this, name, detail);
  }
}

int Communicator::next_discovery_tag() const {
  state_->odd_discovery = !state_->odd_discovery;
  return state_->odd_discovery ? detail::odd_discovery_tag : detail::even_discovery_tag;
}

}  // namespace partita
