#include <partita/vector/transfers.hpp>

#include <partita/core/profile.hpp>
#include <partita/vector/arithmetic.hpp>

namespace partita {
namespace {

template <Scalar T>
void require_ends(const Redistribution& plan, const PartitionedVector<T>& x, const PartitionedVector<T>& y) {
  require_same_own_ids(plan.from(), "the plan's origin", x.partition(), "its vector");
  require_same_own_ids(plan.to(), "the plan's destination", y.partition(), "its vector");
  if (&x == &y) {
    throw Error("a vector cannot be redistributed onto itself");
  }
}

template <Scalar T>
void require_ends(const SubPartition& sub, const PartitionedVector<T>& whole, const PartitionedVector<T>& part) {
  require_same_own_ids(sub.parent(), "the parent partition", whole.partition(), "the whole vector");
  require_same_own_ids(sub.partition(), "the sub-partition", part.partition(), "the part");
}

Redistribution plan_to_root(const Partition& from, int root) {
  return {from,
          Partition::on_one_rank(from.comm(), from.nodes().global_size(), root).with_block_size(from.block_size())};
}

}  // namespace

template <Scalar T>
void redistribute(const Redistribution& plan, const PartitionedVector<T>& x, PartitionedVector<T>& y) {
  const Phase phase("redistribute");
  require_ends(plan, x, y);
  const int width = plan.width();
  plan.forest().broadcast({x.own(), width}, {y.mutable_own(), width});
}

template <Scalar T>
void redistribute_back(const Redistribution& plan, const PartitionedVector<T>& y, PartitionedVector<T>& x) {
  const Phase phase("redistribute");
  require_ends(plan, x, y);
  const int width = plan.width();
  plan.forest().reduce({y.own(), width}, {x.mutable_own(), width}, Op::replace);
}

template <Scalar T> PartitionedVector<T> redistributed(const PartitionedVector<T>& x, const Partition& to) {
  PartitionedVector<T> y(to);
  redistribute(Redistribution(x.partition(), to), x, y);
  return y;
}

template <Scalar T> PartitionedVector<T> with_ghosts_of(const Partition& partition, const PartitionedVector<T>& x) {
  PartitionedVector<T> y(partition);
  copy(x, y);
  y.consistent();
  return y;
}

template <Scalar T> PartitionedVector<T> renumbered(const PartitionedVector<T>& x) {
  PartitionedVector<T> y(renumbered(x.partition()));
  detail::copy_bytes(y.mutable_own().data(), Memory::device, x.own().data(), Memory::device,
                     x.own().size() * sizeof(T));
  return y;
}

template <Scalar T> std::vector<T> gather(const PartitionedVector<T>& x, int root) {
  const Redistribution plan = plan_to_root(x.partition(), root);
  PartitionedVector<T> all(plan.to());
  redistribute(plan, x, all);
  return all.own_values();
}

template <Scalar T> PartitionedVector<T> scatter(const std::vector<T>& values, const Partition& to, int root) {
  const Redistribution plan = plan_to_root(to, root);
  const auto mine = to.comm().rank() == root ? std::span(values) : std::span<const T>();
  PartitionedVector<T> x(to);
  redistribute_back(plan, agree(to.comm(), [&] { return PartitionedVector<T>(plan.to(), mine); }), x);
  return x;
}

template <Scalar T>
void restrict_to(const SubPartition& sub, const PartitionedVector<T>& whole, PartitionedVector<T>& part) {
  require_ends(sub, whole, part);
  const LocalId* const ids = sub.parent_ids().device.data();
  const T* const from = whole.own().data();
  T* const to = part.mutable_own().data();
  for_each_index("partita::restrict", part.own().size(), KOKKOS_LAMBDA(Offset i) { to[i] = from[ids[i]]; });
}

template <Scalar T>
void extend_from(const SubPartition& sub, const PartitionedVector<T>& part, PartitionedVector<T>& whole) {
  require_ends(sub, whole, part);
  const LocalId* const ids = sub.parent_ids().device.data();
  const T* const from = part.own().data();
  T* const to = whole.mutable_own().data();
  for_each_index("partita::extend", part.own().size(), KOKKOS_LAMBDA(Offset i) { to[ids[i]] = from[i]; });
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template void redistribute(const Redistribution&, const PartitionedVector<T>&, PartitionedVector<T>&);               \
  template void redistribute_back(const Redistribution&, const PartitionedVector<T>&, PartitionedVector<T>&);          \
  template PartitionedVector<T> redistributed(const PartitionedVector<T>&, const Partition&);                          \
  template PartitionedVector<T> with_ghosts_of(const Partition&, const PartitionedVector<T>&);                         \
  template PartitionedVector<T> renumbered(const PartitionedVector<T>&);                                               \
  template std::vector<T> gather(const PartitionedVector<T>&, int);                                                    \
  template PartitionedVector<T> scatter(const std::vector<T>&, const Partition&, int);                                 \
  template void restrict_to(const SubPartition&, const PartitionedVector<T>&, PartitionedVector<T>&);                  \
  template void extend_from(const SubPartition&, const PartitionedVector<T>&, PartitionedVector<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
