#pragma once

#include <partita/comm/mail.hpp>
#include <partita/comm/pending.hpp>

#include <memory>

namespace partita {

/// Who sends to whom in one direction of an exchange, as a Dist_graph communicator if the transport
/// asks for one and every rank can have it.
class NeighbourGraph {
public:
  /// Segments count entries, and weight the edges. No message reaches past `extent` entries. Collective.
  NeighbourGraph(Communicator comm, const Segments& sends, const Segments& receives, Offset extent);
  NeighbourGraph(const NeighbourGraph&) = delete;
  NeighbourGraph& operator=(const NeighbourGraph&) = delete;
  ~NeighbourGraph();

  const Communicator& comm() const { return comm_; }
  Transport transport() const { return handle_ == MPI_COMM_NULL ? Transport::point_to_point : Transport::neighbour; }
  /// The most entries that any rank sends or receives.
  Offset largest_volume() const { return largest_volume_; }

  /// How many Dist_graph communicators this process holds.
  static int live_count();

private:
  friend class NeighbourTransfer;

  Communicator comm_;
  MPI_Comm handle_ = MPI_COMM_NULL;
  Offset largest_volume_ = 0;
  Offset largest_extent_ = 0;
};

/// Whether MPI can read and write GPU memory.
bool mpi_is_gpu_aware();

/// One set of messages along a graph, reusable once complete.
class NeighbourTransfer : public Operation {
public:
  /// Where one side's messages lie.
  struct Region {
    std::byte* base = nullptr;
    const Segments* segments = nullptr;
    Memory memory = Memory::host;
  };

  NeighbourTransfer(std::shared_ptr<const NeighbourGraph> graph, std::size_t entry_bytes);
  ~NeighbourTransfer() override;

  /// Posts the messages. If every start has the same regions, and says so, the transfer may become a persistent
  /// collective. Collective.
  void start(const Region& send, const Region& receive, bool regions_are_fixed);

private:
  struct Arguments;

  std::shared_ptr<const NeighbourGraph> graph_;
  std::size_t entry_bytes_;
  std::unique_ptr<Arguments> arguments_;  // Null when messages go point to point.
  MPI_Request persistent_ = MPI_REQUEST_NULL;
};

}  // namespace partita
