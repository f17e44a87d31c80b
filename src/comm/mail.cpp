#include <partita/comm/mail.hpp>

#include "mpi_calls.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/jagged.hpp>
#include <partita/core/profile.hpp>

#include <algorithm>
#include <numeric>

namespace partita {

using detail::check;

namespace {

Segments laid_end_to_end(Segments segments) {
  std::erase_if(segments, [](const Segment& segment) { return segment.count == 0; });
  std::ranges::sort(segments, {}, &Segment::rank);
  Offset offset = 0;
  for (Segment& segment : segments) {
    segment.offset = std::exchange(offset, offset + segment.count);
  }
  return segments;
}

/// One item for each of `ranks`.
Segments one_each(std::span<const int> ranks) {
  Segments segments;
  for (const int rank : ranks) {
    segments.push_back({.rank = rank, .offset = std::ssize(segments), .count = 1});
  }
  return segments;
}

/// Each edge adds its hash at one end and subtracts it at the other, so mutual lists sum to zero.
void require_mutual(const Communicator& comm, std::span<const int> neighbours) {
  std::uint64_t balance = 0;
  for (const int other : neighbours) {
    balance += hash_of(comm.rank(), other) - hash_of(other, comm.rank());
  }
  if (all_reduce(comm, balance, Op::sum) != 0) {
    const Segments namers = discover_senders(comm, one_each(neighbours));
    agree(comm, [&] {
      for (const Segment& namer : namers) {
        if (!std::ranges::binary_search(neighbours, namer.rank)) {
          throw LocalError("rank {} names this rank as a neighbour, but is not named here", namer.rank);
        }
      }
    });
  }
}

}  // namespace

Offset total_count(const Segments& segments) {
  return std::ranges::fold_left(segments | std::views::transform(&Segment::count), Offset{0}, std::plus{});
}

Segments discover_senders(const Communicator& comm, const Segments& outgoing) {
  const Phase phase("neighbour discovery");
  comm.enter("neighbour discovery");
  const int tag = comm.next_discovery_tag();
  Segments incoming;
  std::vector<MPI_Request> sends;
  for (const Segment& segment : outgoing) {
    if (segment.rank == comm.rank()) {
      incoming.push_back(segment);
    } else {
      check(MPI_Issend(&segment.count, 1, MPI_INT64_T, segment.rank, tag, comm.native(), &sends.emplace_back()),
            "MPI_Issend");
    }
  }
  traffic() = traffic() + Traffic{.messages = std::ssize(sends), .bytes = 8 * std::ssize(sends), .collectives = 1};

  // A synchronous send ends only once received, so after the barrier no message is on its way.
  MPI_Request barrier = MPI_REQUEST_NULL;
  for (int everyone_is_done = 0; everyone_is_done == 0;) {
    int arrived = 0;
    MPI_Status status;
    check(MPI_Iprobe(MPI_ANY_SOURCE, tag, comm.native(), &arrived, &status), "MPI_Iprobe");
    if (arrived != 0) {
      Segment& segment = incoming.emplace_back(Segment{.rank = status.MPI_SOURCE});
      check(MPI_Recv(&segment.count, 1, MPI_INT64_T, segment.rank, tag, comm.native(), MPI_STATUS_IGNORE), "MPI_Recv");
    } else if (!sends.empty()) {
      int received = 0;
      check(MPI_Test(&sends.back(), &received, MPI_STATUS_IGNORE), "MPI_Test");
      sends.resize(sends.size() - received);
    } else if (barrier == MPI_REQUEST_NULL) {
      check(MPI_Ibarrier(comm.native(), &barrier), "MPI_Ibarrier");
    } else {
      check(MPI_Test(&barrier, &everyone_is_done, MPI_STATUS_IGNORE), "MPI_Test");
    }
  }
  return laid_end_to_end(std::move(incoming));
}

Segments confirm_senders(const Communicator& comm, const Segments& outgoing, std::span<const int> neighbours) {
  std::vector<int> peers(std::from_range, neighbours);
  peers.push_back(comm.rank());
  sort_and_deduplicate(peers);

  std::vector<Offset> counts(peers.size());
  agree(comm, [&] {
    if (peers.front() < 0 || peers.back() >= comm.size()) {
      throw LocalError("neighbour {} is not one of the {} ranks", peers.front() < 0 ? peers.front() : peers.back(),
                       comm.size());
    }
    for (const Segment& segment : outgoing) {
      const auto peer = std::ranges::lower_bound(peers, segment.rank);
      if (peer == peers.end() || *peer != segment.rank) {
        throw LocalError("data is shared with rank {}, which is not among the given neighbours", segment.rank);
      }
      counts[peer - peers.begin()] = segment.count;
    }
  });
  require_mutual(comm, peers);

  Segments incoming = one_each(peers);
  const Buffer<Offset> their_counts = transfer<Offset>(comm, counts, incoming, incoming);
  for (Segment& segment : incoming) {
    segment.count = their_counts[segment.offset];
  }
  return laid_end_to_end(std::move(incoming));
}

void detail::transfer(const Communicator& comm, std::size_t item_bytes, const void* sent, const Segments& outgoing,
                      void* received, const Segments& incoming) {
  const auto* from = static_cast<const std::byte*>(sent);
  auto* to = static_cast<std::byte*>(received);
  Operation operation(comm);
  post_messages(operation, mail_tag, item_bytes, from, outgoing, to, incoming);
  keep_own_segment(comm, item_bytes, from, Memory::host, outgoing, to, Memory::host, incoming);
  operation.complete();
}

Route::Route(Communicator comm, std::span<const int> destinations, std::optional<std::span<const int>> neighbours)
    : comm_(std::move(comm)) {
  agree(comm_, [&] {
    Jagged<Offset> by_rank = group<Offset>(comm_.size(), [&](const auto& emit) {
      for (const auto [item, rank] : std::views::enumerate(destinations)) {
        if (rank < 0 || rank >= comm_.size()) {
          throw LocalError("rank {} is not one of the {} ranks", rank, comm_.size());
        }
        emit(rank, item);
      }
    });
    for (int rank = 0; rank < comm_.size(); ++rank) {
      if (!by_rank[rank].empty()) {
        outgoing_.push_back({.rank = rank, .offset = by_rank.offsets[rank], .count = std::ssize(by_rank[rank])});
      }
    }
    order_ = std::move(by_rank.values);
  });
  require_same(comm_, neighbours ? 1 : 0, "whether neighbours are given");
  incoming_ = neighbours ? confirm_senders(comm_, outgoing_, *neighbours) : discover_senders(comm_, outgoing_);
}

}  // namespace partita
