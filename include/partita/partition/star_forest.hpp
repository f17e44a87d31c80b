#pragma once

#include <partita/comm/mail.hpp>
#include <partita/comm/pending.hpp>
#include <partita/core/jagged.hpp>
#include <partita/partition/flow.hpp>

#include <functional>

namespace partita {

namespace detail {
struct ForestSide;
}  // namespace detail

/// A position in this rank's array that mirrors the position `root` in rank `owner`'s.
struct Leaf {
  LocalId position;
  int owner;
  GlobalId root;
};

/// The ranks that a rank exchanges with, in either direction, if they are known.
using Neighbours = std::optional<std::span<const int>>;

/// An exchange plan on plain arrays, whose roots (own entries) and leaves (ghosts) lie at any
/// positions. It keeps no track of the arrays' state. Copies share the plan.
///
/// Every member but the accessors is collective. Sources must not be written, nor targets used,
/// until an exchange completes. Several exchanges may be open at once.
class StarForest {
public:
  /// Roots lie below `root_extent`. Given `neighbours` replace discovery, and are verified.
  StarForest(const Communicator& comm, LocalId root_extent, std::span<const Leaf> leaves, Neighbours neighbours = {});

  /// Each `Leaf::root` is a key, which its owner turns into a position, or rejects with a `LocalError`.
  StarForest(const Communicator& comm, const std::function<LocalId(GlobalId)>& position_of,
             std::span<const Leaf> leaves, Neighbours neighbours = {});

  /// Item `i` of `route` is the leaf at `leaves[i]`, and the `k`-th item to arrive has its root at `roots[k]`.
  StarForest(const Route& route, std::span<const LocalId> roots, std::span<const LocalId> leaves);

  const Communicator& comm() const;
  /// The ranks that hold leaves of this rank's roots, and those that own its leaves' roots.
  std::vector<int> leaf_ranks() const;
  std::vector<int> root_ranks() const;
  /// The position of the root of each leaf that any rank has of this one.
  std::span<const LocalId> root_positions() const;
  /// The transport that broadcasts really use. Collective.
  Transport transport() const;

  /// Copies each root to its leaves.
  void broadcast(const Source& roots, const Target& leaves) const;
  Pending begin_broadcast(const Source& roots, const Target& leaves) const;
  /// Broadcasts several arrays in one message per neighbour.
  void broadcast(std::span<const Flow> flows) const;
  Pending begin_broadcast(std::span<const Flow> flows) const;

  /// Combines leaves into their roots: by ascending rank, then in the order the leaves were given.
  void reduce(const Source& leaves, const Target& roots, Op op) const;
  Pending begin_reduce(const Source& leaves, const Target& roots, Op op) const;
  void reduce(std::span<const Flow> flows, Op op) const;
  Pending begin_reduce(std::span<const Flow> flows, Op op) const;

  /// Broadcasts while `work` runs. Unlike a split-phase call, this can use persistent requests.
  void broadcast_during(const Flow& flow, const std::invocable auto& work) const {
    Pending pending = begin(Direction::to_leaves, {&flow, 1}, Op::replace, Completion::after_work);
    work();
    pending.wait();
  }

  /// Adds leaves to their roots in the order of `reduce`. `fetched` gets, at each leaf's position,
  /// the value that the root had just before.
  template <Contiguous Roots> void fetch_and_add(const Source& leaves, Roots& roots, const Target& fetched) const;

  /// The forest of the leaves at `positions` alone.
  StarForest subset(std::span<const LocalId> positions) const;

  /// The forest whose leaf at position `p` lies at `places[p]` instead.
  StarForest with_leaves_moved(std::span<const LocalId> places) const;

  /// The forest of jagged data, where index `i` has the values from `offsets[i]` to `offsets[i + 1]`.
  /// A leaf whose length differs from its root's is an `Error`.
  StarForest expanded(std::span<const Offset> root_offsets, std::span<const Offset> leaf_offsets) const;

  /// Returns `leaf_extent` lists: each leaf's is its root's, and the others are empty.
  template <Plain T> Jagged<T> broadcast_jagged(const Jagged<T>& roots, LocalId leaf_extent) const {
    Jagged<T> leaves{.offsets = leaf_offsets(roots.offsets, leaf_extent), .values = {}};
    leaves.values.resize(leaves.offsets.back());
    expanded(roots.offsets, leaves.offsets).broadcast(roots.values, leaves.values);
    return leaves;
  }

  /// The offsets that give each leaf as many values as its root has.
  Buffer<Offset> leaf_offsets(std::span<const Offset> root_offsets, LocalId leaf_extent) const;

private:
  enum class Direction : std::uint8_t { to_leaves, to_roots };
  enum class Completion : std::uint8_t { at_once, after_work, by_handle };
  struct State;

  /// A place for each leaf's value on its root's rank, and the forest that reaches those places.
  struct Slots {
    std::byte* values;
    Offset count;
    detail::Merge merge;
    const StarForest* forest;
  };

  StarForest(const Communicator& comm, std::shared_ptr<const detail::ForestSide> roots,
             std::shared_ptr<const detail::ForestSide> leaves);
  Pending begin(Direction direction, std::span<const Flow> flows, Op op, Completion completion) const;
  Slots slots(const Target& roots) const;

  std::shared_ptr<State> state_;
};

template <Contiguous Roots>
void StarForest::fetch_and_add(const Source& leaves, Roots& roots, const Target& fetched) const {
  using T = ElementOf<Roots>;
  const Slots scratch = slots(roots);
  const detail::Merge merge = scratch.merge;
  const std::span<T> values(reinterpret_cast<T*>(scratch.values), scratch.count);
  T* const totals = std::data(roots);
  scratch.forest->reduce(leaves, Target(values, merge.memory, 1, nullptr), Op::replace);
  for_each_index(
      "partita::fetch_and_add", merge.memory, merge.count, KOKKOS_LAMBDA(Offset k) {
        T& total = totals[merge.targets[k]];
        merge.for_each_slot(k, [&](Offset s) { values[s] = std::exchange(total, total + values[s]); });
      });
  scratch.forest->broadcast(Source(values, merge.memory, 1, nullptr), fetched);
}

}  // namespace partita
