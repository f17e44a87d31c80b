#pragma once

#include <partita/vector/entries.hpp>

namespace partita {

/// What one rank's ghost entries hold.
enum class Ghosts : std::uint8_t { copies, contributions, stale };

/// A vector with one entry per local id of a partition: own entries first, then ghosts. It has value
/// semantics, and making, copying or destroying it never communicates.
template <Scalar T> class PartitionedVector {
public:
  using value_type = T;

  /// A vector of zeros.
  explicit PartitionedVector(Partition partition);
  /// Own entries from the host.
  PartitionedVector(Partition partition, std::span<const T> own_values);
  /// Each own entry is `value_at(global id)`, called in a kernel.
  template <std::invocable<GlobalId> F>
    requires(!Contiguous<const F>)
  PartitionedVector(Partition partition, const F& value_at) : PartitionedVector(std::move(partition)) {
    T* const values = mutable_own().data();
    const IdMap ids = partition_.map();
    for_each_index(
        "partita::from_ids", partition_.own_size(),
        KOKKOS_LAMBDA(Offset i) { values[i] = static_cast<T>(value_at(ids.to_global(static_cast<LocalId>(i)))); });
  }

  PartitionedVector(const PartitionedVector& other);
  PartitionedVector(PartitionedVector&&) noexcept = default;
  PartitionedVector& operator=(const PartitionedVector& other);
  PartitionedVector& operator=(PartitionedVector&&) noexcept = default;
  ~PartitionedVector() = default;

  const Partition& partition() const { return partition_; }
  const Communicator& comm() const { return partition_.comm(); }
  /// They are stale while an exchange is open.
  Ghosts ghosts() const { return values_.use_count() > 1 ? Ghosts::stale : state_; }

  View<const T> own() const { return View<const T>(values_->data(), partition_.own_size()); }
  /// Own entries and ghosts. The ghosts must be copies, which a checked build verifies.
  View<const T> local() const;
  /// Makes the ghosts stale. An error while they hold contributions.
  View<T> mutable_own();

  /// Copies of `own()` and `local()` on the host.
  std::vector<T> own_values() const;
  std::vector<T> local_values() const;

  Entries<T> entries() const {
    return {.data = values_->data(),
            .size = partition_.own_size(),
            .memory = Memory::device,
            .comm = &comm(),
            .partition = &partition_};
  }
  /// The own entries that are id `c` of their node, for norms and distances per component.
  Entries<T> component(int c) const;

  /// Sets all own entries, and drops any contributions.
  void fill(T value);

  /// Calls `write(View<T>)` with the local entries, to combine values into them by `op`. Ghosts that
  /// are not contributions yet first become `op`'s identity.
  void contribute(const std::invocable<View<T>> auto& write, Op op = Op::sum) { write(open_contributions(op)); }

  /// Copies each owner's value to its ghosts. An error while they hold contributions. Collective.
  void consistent();
  /// Starts `consistent`. Collective.
  /// Own entries may be read, but not written, until the handle completes.
  Pending begin_consistent();

  /// Combines contributions into their owners, once, and leaves the ghosts stale. Collective.
  void assemble(Op op = Op::sum);
  /// Starts `assemble`. Collective. The vector must not be used until the handle completes.
  Pending begin_assemble(Op op = Op::sum);

  /// The own entries, `width` per index, as the source of any star forest's exchange.
  Source source(int width) const {
    return {std::span<const T>(values_->data(), partition_.own_size()), Memory::device, width, values_};
  }

  /// Makes several vectors of one partition consistent, in one message per neighbour. Collective.
  template <std::same_as<PartitionedVector>... Others> friend void consistent(PartitionedVector& x, Others&... others) {
    (x.require_same_plan(others), ...);
    x.partition_.forest().broadcast(std::array{x.flow_to_ghosts(), others.flow_to_ghosts()...});
    (x.mark_consistent(), ..., others.mark_consistent());
  }

private:
  View<T> open_contributions(Op op);
  Flow flow_to_ghosts();
  void mark_consistent();
  void require_same_plan(const PartitionedVector& other) const;
  Flow flow_to_owners(Op op);
  Target target(Offset first, Offset count) const;
  void require_idle() const;
  void prepare_to_write();

  Partition partition_;
  std::shared_ptr<const Array<T>> values_;  // Shared with open exchanges, and with nothing else.
  Ghosts state_ = Ghosts::copies;
  Op contribution_op_ = Op::sum;
};

#define PARTITA_DECLARE(T) extern template class PartitionedVector<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_DECLARE)
#undef PARTITA_DECLARE

}  // namespace partita
