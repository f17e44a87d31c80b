#pragma once

#include <partita/comm/agree.hpp>
#include <partita/core/memory.hpp>
#include <partita/core/types.hpp>

#include <optional>
#include <ranges>
#include <span>
#include <vector>

// Sparse all-to-all communication for set-up work: a rank talks only to those it has something for.

namespace partita {

/// The stretch of an array that goes to, or comes from, one rank.
struct Segment {
  int rank = 0;
  Offset offset = 0;
  Offset count = 0;

  bool operator==(const Segment&) const = default;
};

/// Non-empty segments, in ascending order of rank.
using Segments = std::vector<Segment>;

Offset total_count(const Segments& segments);

/// Items grouped by the rank that they go to, or came from.
template <Plain T> struct Mail {
  Segments segments;
  Buffer<T> items;

  std::span<const T> operator[](const Segment& segment) const {
    return std::span(items).subspan(segment.offset, segment.count);
  }
};

/// Tells each rank who has segments for it, and returns their layout when laid end to end. Uses the
/// nonblocking consensus of Hoefler, Siebert and Lumsdaine (2010), not an all-to-all. Collective.
Segments discover_senders(const Communicator& comm, const Segments& outgoing);

/// The same for ranks that know their `neighbours`: everyone they send to or hear from. A missing
/// or one-sided neighbour is an `Error`. Collective.
Segments confirm_senders(const Communicator& comm, const Segments& outgoing, std::span<const int> neighbours);

namespace detail {
void transfer(const Communicator& comm, std::size_t item_bytes, const void* sent, const Segments& outgoing,
              void* received, const Segments& incoming);
}

/// Sends the `outgoing` segments of `items`, and returns the `incoming` ones. Collective.
template <Plain T>
Buffer<T> transfer(const Communicator& comm, std::span<const T> items, const Segments& outgoing,
                   const Segments& incoming) {
  Buffer<T> received = agree(comm, [&] {
    if (!outgoing.empty() && outgoing.back().offset + outgoing.back().count > std::ssize(items)) {
      throw LocalError("{} items were given, but {} are to be sent", items.size(), total_count(outgoing));
    }
    return buffer_to_fill<T>(total_count(incoming));
  });
  detail::transfer(comm, sizeof(T), items.data(), outgoing, received.data(), incoming);
  return received;
}

/// Every rank's items on `root`, in rank order; nothing on the others. Collective.
template <Plain T> Mail<T> gather(const Communicator& comm, std::span<const T> items, int root = 0) {
  require_root(comm, root);
  const Segments outgoing(items.empty() ? 0 : 1, {.rank = root, .count = std::ssize(items)});
  Mail<T> incoming{.segments = discover_senders(comm, outgoing), .items = {}};
  incoming.items = transfer<T>(comm, items, outgoing, incoming.segments);
  return incoming;
}

/// A way from items to their destination ranks, which answers can travel back along.
class Route {
public:
  /// Item `i` goes to rank `destinations[i]`. Collective.
  Route(Communicator comm, std::span<const int> destinations,
        std::optional<std::span<const int>> neighbours = std::nullopt);

  const Communicator& comm() const { return comm_; }
  const Segments& outgoing() const { return outgoing_; }
  const Segments& incoming() const { return incoming_; }
  /// The items' indices, by destination and then in their own order.
  std::span<const Offset> order() const { return order_; }

  /// Sends `item(i)` for each `i`, and returns the items that arrive, by sender. Collective.
  template <std::invocable<Offset> Item> auto send(const Item& item) const {
    using T = std::remove_cvref_t<std::invoke_result_t<Item, Offset>>;
    Buffer<T> sorted(order_.size());
    std::ranges::transform(order_, sorted.begin(), item);
    return transfer<T>(comm_, sorted, outgoing_, incoming_);
  }

  /// Returns one answer per arrived item to its sender, who gets them in item order. Collective.
  template <Plain T> Buffer<T> reply(const Buffer<T>& answers) const {
    const Buffer<T> sorted = transfer<T>(comm_, answers, incoming_, outgoing_);
    Buffer<T> result(sorted.size());
    for (std::size_t k = 0; k < sorted.size(); ++k) {
      result[order_[k]] = sorted[k];
    }
    return result;
  }

private:
  Communicator comm_;
  Segments outgoing_;
  Segments incoming_;
  Buffer<Offset> order_;
};

}  // namespace partita
