#include <partita/comm/neighbour_graph.hpp>

#include "mpi_calls.hpp"
#include "mpi_features.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/comm/environment.hpp>
#include <partita/core/profile.hpp>

#include <array>
#include <climits>

namespace partita {

using detail::check;

namespace {

/// MPICH has about 2,000 communicators per process. Half of them are left to the application.
constexpr int max_live_graphs = 1000;
int live_graphs = 0;

/// The edges at one end of a graph. A rank's own segment is a local copy, not an edge.
struct Edges {
  Edges(const Segments& segments, int own_rank) {
    for (const Segment& segment : segments) {
      if (segment.rank != own_rank) {
        ranks.push_back(segment.rank);
        weights.push_back(static_cast<int>(std::min<Offset>(segment.count, INT_MAX)));
      }
    }
    degree = static_cast<int>(ranks.size());
    ranks.push_back(0);  // Some libraries reject null arrays, even for no neighbours.
    weights.push_back(0);
  }

  int degree = 0;
  std::vector<int> ranks;
  std::vector<int> weights;
};

/// One side's arguments of `MPI_Neighbor_alltoallv`, in bytes.
struct Side {
  void describe(const NeighbourTransfer::Region& region, int own_rank, std::size_t entry_bytes) {
    counts.clear();
    displacements.clear();
    // Counting from the first message keeps the two sides' pointers apart when they share an array.
    const Offset first = region.segments->empty() ? 0 : std::ranges::min(*region.segments, {}, &Segment::offset).offset;
    base = region.segments->empty() ? &placeholder : region.base + first * entry_bytes;
    for (const Segment& segment : *region.segments) {
      if (segment.rank != own_rank) {
        counts.push_back(static_cast<detail::Count>(segment.count * entry_bytes));
        displacements.push_back(static_cast<detail::Displacement>((segment.offset - first) * entry_bytes));
      }
    }
    counts.push_back(0);
    displacements.push_back(0);
  }

  std::byte* base = nullptr;
  std::byte placeholder{};
  std::vector<detail::Count> counts;
  std::vector<detail::Displacement> displacements;
};

}  // namespace

NeighbourGraph::NeighbourGraph(Communicator comm, const Segments& sends, const Segments& receives, Offset extent)
    : comm_(std::move(comm)) {
  const Phase phase("graph set-up");
  std::array<Offset, 3> largest{std::max(total_count(sends), total_count(receives)), extent, live_graphs};
  all_reduce(comm_, std::span(largest), Op::max);
  largest_volume_ = largest[0];
  largest_extent_ = std::max(largest[0], largest[1]);
  if (comm_.options().transport == Transport::point_to_point || comm_.size() == 1 || largest[2] >= max_live_graphs) {
    return;
  }
  const Edges sources(receives, comm_.rank());
  const Edges destinations(sends, comm_.rank());
  constexpr int reorder = 0;
  const bool made =
      MPI_Dist_graph_create_adjacent(comm_.native(), sources.degree, sources.ranks.data(), sources.weights.data(),
                                     destinations.degree, destinations.ranks.data(), destinations.weights.data(),
                                     MPI_INFO_NULL, reorder, &handle_) == MPI_SUCCESS;
  if (all_reduce(comm_, made, Op::min)) {
    ++live_graphs;
    return;
  }
  if (made) {
    MPI_Comm_free(&handle_);
  }
  handle_ = MPI_COMM_NULL;
}

NeighbourGraph::~NeighbourGraph() {
  if (handle_ != MPI_COMM_NULL && mpi_is_running()) {
    MPI_Comm_free(&handle_);
    --live_graphs;
  }
}

int NeighbourGraph::live_count() { return live_graphs; }

bool mpi_is_gpu_aware() {
#ifdef PARTITA_MPI_QUERY_CUDA
  static const bool aware = MPIX_Query_cuda_support() != 0;
  return aware;
#else
  return false;
#endif
}

struct NeighbourTransfer::Arguments {
  /// Calls a variant of `MPI_Neighbor_alltoallv`; `rest` are the arguments after the communicator.
  int call(const auto& function, const NeighbourTransfer& transfer, const Region& from, const Region& to,
           auto... rest) {
    send.describe(from, transfer.comm().rank(), transfer.entry_bytes_);
    receive.describe(to, transfer.comm().rank(), transfer.entry_bytes_);
    return function(send.base, send.counts.data(), send.displacements.data(), MPI_BYTE, receive.base,
                    receive.counts.data(), receive.displacements.data(), MPI_BYTE, transfer.graph_->handle_, rest...);
  }

  Side send;
  Side receive;
  Offset starts = 0;
};

NeighbourTransfer::NeighbourTransfer(std::shared_ptr<const NeighbourGraph> graph, std::size_t entry_bytes)
    : Operation(graph->comm()), graph_(std::move(graph)), entry_bytes_(entry_bytes) {
  if (graph_->transport() == Transport::neighbour &&
      std::in_range<detail::Count>(graph_->largest_extent_ * entry_bytes_)) {
    arguments_ = std::make_unique<Arguments>();
  }
}

NeighbourTransfer::~NeighbourTransfer() {
  if (persistent_ != MPI_REQUEST_NULL && mpi_is_running()) {
    MPI_Request_free(&persistent_);
  }
}

void NeighbourTransfer::start(const Region& send, const Region& receive, [[maybe_unused]] bool regions_are_fixed) {
#ifdef PARTITA_MPI_PERSISTENT
  if (arguments_ && regions_are_fixed && arguments_->starts++ == detail::starts_before_persisting) {
    check(arguments_->call(PARTITA_MPI_PERSISTENT, *this, send, receive, MPI_INFO_NULL, &persistent_),
          "MPI_Neighbor_alltoallv_init");
  }
#endif
  // A rank with no neighbours makes the call too: skipping it would derail later collectives.
  if (persistent_ != MPI_REQUEST_NULL) {
    check(MPI_Start(&persistent_), "MPI_Start");
    *add_request() = persistent_;
  } else if (arguments_) {
    check(arguments_->call(detail::start_neighbour_all_to_all, *this, send, receive, add_request()),
          "MPI_Ineighbor_alltoallv");
  } else {
    detail::post_messages(*this, detail::exchange_tag, entry_bytes_, send.base, *send.segments, receive.base,
                          *receive.segments);
  }
  detail::keep_own_segment(comm(), entry_bytes_, send.base, send.memory, *send.segments, receive.base, receive.memory,
                           *receive.segments);
}

}  // namespace partita
