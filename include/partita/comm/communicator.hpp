#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace partita {

/// How exchanges travel.
enum class Transport : std::uint8_t {
  neighbour,       ///< Neighbour collectives on Dist_graph communicators, while any can be had.
  point_to_point,  ///< One send and one receive per peer.
};

/// Settings that every rank of a communicator shares.
struct CommunicatorOptions {
  /// Sums, norms, distances and products give the same bits on any partition.
  bool reproducible = false;
  /// The transport of exchange plans built from now on.
  Transport transport = Transport::neighbour;
  /// Longer messages and reductions are cut into pieces of this size.
  std::size_t chunk_bytes = std::size_t{1} << 28U;
};

/// A private duplicate of an MPI communicator. Copies share it, and its options.
class Communicator {
public:
  /// Duplicates `parent`, first starting MPI and Kokkos if the application has not. Collective.
  explicit Communicator(MPI_Comm parent, const CommunicatorOptions& options = {});

  int rank() const { return state_->rank; }
  int size() const { return state_->size; }
  bool is_root() const { return rank() == 0; }
  /// The duplicate. Messages that the application sends on it could be mistaken for Partita's.
  MPI_Comm native() const { return state_->handle; }

  const CommunicatorOptions& options() const { return state_->options; }
  /// Collective. Options that differ between ranks are an `Error`.
  void set_options(const CommunicatorOptions& options) const;

  /// The ranks that pass the same `colour`, in their present order. Collective.
  Communicator split(int colour) const;
  /// How many of its ranks share this rank's machine. Collective.
  int ranks_on_this_machine() const;
  /// Collective.
  void barrier() const;

  /// Announces a collective call. A checked build raises an `Error` unless all ranks announce the
  /// same `name` and `detail`.
  void enter(const char* name, std::uint64_t detail = 0) const;
  /// Alternates between two tags, so that consecutive rounds of neighbour discovery cannot mix.
  int next_discovery_tag() const;

private:
  struct State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State();

    MPI_Comm handle = MPI_COMM_NULL;
    int rank = 0;
    int size = 1;
    bool odd_discovery = false;
    CommunicatorOptions options;
  };
  std::shared_ptr<State> state_;
};

}  // namespace partita
