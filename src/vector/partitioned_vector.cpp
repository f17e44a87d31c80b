#include <partita/vector/partitioned_vector.hpp>

#include <partita/config.hpp>
#include <partita/core/profile.hpp>

namespace partita {
namespace {

template <class T> std::vector<T> copy_to_host(View<const T> view) {
  std::vector<T> values(view.size());
  detail::copy_bytes(values.data(), Memory::host, view.data(), Memory::device, view.size() * sizeof(T));
  return values;
}

template <class T> void fill_range(T* values, Offset count, T value) {
  for_each_index("partita::fill_range", count, KOKKOS_LAMBDA(Offset i) { values[i] = value; });
}

template <class T> void require_identity(Op op) {
  if (op == Op::replace || (is_complex<T> && (op == Op::min || op == Op::max))) {
    throw Error("contributions combine by sum or product, and real ones also by min or max");
  }
}

}  // namespace

template <Scalar T>
PartitionedVector<T>::PartitionedVector(Partition partition)
    : partition_(std::move(partition)), values_(std::make_shared<Array<T>>("vector", partition_.local_size(), T{})) {}

template <Scalar T>
PartitionedVector<T>::PartitionedVector(Partition partition, std::span<const T> own_values)
    : PartitionedVector(std::move(partition)) {
  if (std::ssize(own_values) != partition_.own_size()) {
    throw LocalError("{} values were given for {} own ids", own_values.size(), partition_.own_size());
  }
  detail::copy_bytes(mutable_own().data(), Memory::device, own_values.data(), Memory::host, own_values.size_bytes());
}

template <Scalar T>
PartitionedVector<T>::PartitionedVector(const PartitionedVector& other)
    : partition_(other.partition_), values_(std::make_shared<Array<T>>(other.values_->clone("vector"))),
      state_(other.state_ == Ghosts::copies ? other.ghosts() : other.state_), contribution_op_(other.contribution_op_) {
  other.require_idle();
}

template <Scalar T> PartitionedVector<T>& PartitionedVector<T>::operator=(const PartitionedVector& other) {
  if (this == &other) {
    return *this;
  }
  if (values_.use_count() != 1 || values_->size() != other.values_->size()) {
    return *this = PartitionedVector(other);
  }
  // Views, and measures that refer to this vector, stay valid.
  other.require_idle();
  detail::copy_bytes(values_->data(), Memory::device, other.values_->data(), Memory::device,
                     values_->size() * sizeof(T));
  partition_ = other.partition_;
  state_ = other.state_ == Ghosts::copies ? other.ghosts() : other.state_;
  contribution_op_ = other.contribution_op_;
  return *this;
}

template <Scalar T> void PartitionedVector<T>::require_idle() const {
  if (checked_build && values_.use_count() > 1) {
    throw LocalError("a vector was written, or its ghosts read, during its exchange; wait for the handle first");
  }
}

/// An exchange that an exception left open keeps the old storage, where MPI may still write.
template <Scalar T> void PartitionedVector<T>::prepare_to_write() {
  require_idle();
  if (values_.use_count() > 1) {
    values_ = std::make_shared<Array<T>>(values_->clone("vector"));
  }
}

template <Scalar T> View<const T> PartitionedVector<T>::local() const {
  require_idle();
  if (checked_build && state_ != Ghosts::copies && partition_.ghost_size() > 0) {
    throw LocalError("stale ghosts were read; call consistent() after changing a vector");
  }
  return View<const T>(values_->data(), values_->size());
}

template <Scalar T> View<T> PartitionedVector<T>::mutable_own() {
  prepare_to_write();
  if (state_ == Ghosts::contributions) {
    throw LocalError("a vector was overwritten while it held contributions; call assemble() first");
  }
  state_ = Ghosts::stale;
  return View<T>(values_->data(), partition_.own_size());
}

template <Scalar T> std::vector<T> PartitionedVector<T>::own_values() const { return copy_to_host(own()); }
template <Scalar T> std::vector<T> PartitionedVector<T>::local_values() const { return copy_to_host(local()); }

template <Scalar T> Entries<T> PartitionedVector<T>::component(int c) const {
  if (c < 0 || c >= partition_.block_size()) {
    throw Error("there is no component {} in blocks of {}", c, partition_.block_size());
  }
  Entries<T> part = entries();
  part.stride = partition_.block_size();
  part.size /= part.stride;
  part.data += part.size > 0 ? c : 0;
  part.component = c;
  return part;
}

template <Scalar T> void PartitionedVector<T>::fill(T value) {
  state_ = Ghosts::stale;
  fill_range(mutable_own().data(), partition_.own_size(), value);
}

template <Scalar T> View<T> PartitionedVector<T>::open_contributions(Op op) {
  prepare_to_write();
  require_identity<T>(op);
  if (state_ != Ghosts::contributions) {
    fill_range(values_->data() + partition_.own_size(), partition_.ghost_size(), identity_of<T>(op));
    state_ = Ghosts::contributions;
    contribution_op_ = op;
  } else if (op != contribution_op_) {
    throw LocalError("this vector holds contributions for another operation; assemble with that one first");
  }
  return View<T>(values_->data(), values_->size());
}

template <Scalar T> Target PartitionedVector<T>::target(Offset first, Offset count) const {
  return {values_->span().subspan(first, count), Memory::device, partition_.block_size(), values_};
}

// A rank that holds contributions still takes part, so that the others do not hang. It receives into
// scratch space, and then raises its error with nothing lost.
template <Scalar T> Flow PartitionedVector<T>::flow_to_ghosts() {
  prepare_to_write();
  if (state_ == Ghosts::contributions) {
    const Array<T> scratch("discarded ghosts", partition_.ghost_size());
    return {.from = source(partition_.block_size()), .to = {scratch, partition_.block_size(), scratch.owner()}};
  }
  return {.from = source(partition_.block_size()), .to = target(partition_.own_size(), partition_.ghost_size())};
}

template <Scalar T> void PartitionedVector<T>::mark_consistent() {
  if (state_ == Ghosts::contributions) {
    throw LocalError("consistent() would overwrite contributions; call assemble() first");
  }
  state_ = Ghosts::copies;
}

template <Scalar T> void PartitionedVector<T>::require_same_plan(const PartitionedVector& other) const {
  if (!partition_.nodes().is_copy_of(other.partition_.nodes())) {
    throw Error("vectors that share a message must share one partition, ghosts included");
  }
}

template <Scalar T> void PartitionedVector<T>::consistent() {
  const Phase phase("consistent");
  partition_.forest().broadcast(std::array{flow_to_ghosts()});
  mark_consistent();
}

template <Scalar T> Pending PartitionedVector<T>::begin_consistent() {
  Pending pending = partition_.forest().begin_broadcast(std::array{flow_to_ghosts()});
  if (state_ == Ghosts::contributions) {
    pending.wait();
  }
  mark_consistent();
  return pending;
}

template <Scalar T> Flow PartitionedVector<T>::flow_to_owners(Op op) {
  const std::span<const T> ghosts(open_contributions(op).data() + partition_.own_size(), partition_.ghost_size());
  state_ = Ghosts::stale;
  return {.from = {ghosts, Memory::device, partition_.block_size(), values_}, .to = target(0, partition_.own_size())};
}

template <Scalar T> void PartitionedVector<T>::assemble(Op op) {
  const Phase phase("assemble");
  partition_.forest().reduce(std::array{flow_to_owners(op)}, op);
}

template <Scalar T> Pending PartitionedVector<T>::begin_assemble(Op op) {
  return partition_.forest().begin_reduce(std::array{flow_to_owners(op)}, op);
}

#define PARTITA_INSTANTIATE(T) template class PartitionedVector<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
