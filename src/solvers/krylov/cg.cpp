#include "cycle.hpp"

#include <partita/vector/measures.hpp>

namespace partita::detail {
namespace {

/// `dot(r, r)` and `dot(r, z)` for the preconditioned residual `z`.
struct Residual {
  double rr;
  double rz;
};

/// Both dots of a residual under a pointwise preconditioner.
struct ScaledResidual : ReducedByKind {
  template <class V> PARTITA_INLINE auto term(V r, V scaling) const { return Sums{abs2(r), abs2(r) * real(scaling)}; }
  static Residual finish(Sums<Wide, 2> total) {
    return {.rr = static_cast<double>(total[0]), .rz = static_cast<double>(total[1])};
  }
};

/// Applies `update` to `r`, and measures it. Only a general preconditioner stores `z`.
template <Scalar T, class Update>
Residual precondition(OperatorRef<T> m, const PartitionedVector<T>& r, PartitionedVector<T>& z, const Update& update) {
  if (const PartitionedVector<T>* scaling = m.scaling()) {
    return run_pass(r.comm(), ScaledResidual{}, update, r.entries(), scaling->entries());
  }
  const auto rr = static_cast<double>(run_pass(r.comm(), SquaredNorm2{}, update, r.entries()));
  return {.rr = rr, .rz = m.is_identity() ? rr : m.apply_and_dot(r, z)};
}

/// `x += alpha p`, then `p = z + beta p`.
template <Scalar T>
void advance(Cycle<T>& cycle, const PartitionedVector<T>& stored_z, PartitionedVector<T>& direction, Real<T> alpha,
             Real<T> beta) {
  const auto step = KOKKOS_LAMBDA(T & x, T & p, T z) {
    x += alpha * p;
    p = z + beta * p;
  };
  if (const PartitionedVector<T>* scaling = cycle.preconditioner.scaling()) {
    for_each_entry(
        KOKKOS_LAMBDA(T & x, T & p, T r, T factor) { step(x, p, std::real(factor) * r); }, cycle.x, direction,
        std::as_const(cycle.r), *scaling);
  } else {
    for_each_entry(step, cycle.x, direction, cycle.preconditioner.is_identity() ? std::as_const(cycle.r) : stored_z);
  }
}

}  // namespace

/// The method of Hestenes and Stiefel, in three passes: the product with its dot, the residual's update with its
/// dots, and the updates of `x` and `p`. The vector `q = A p` shares its place with `z`.
template <Scalar T> void run_cg(Cycle<T>& cycle, const std::function<void(double, double)>& observe) {
  using R = Real<T>;
  PartitionedVector<T>& p = cycle.zeros();
  PartitionedVector<T>& q = cycle.vector();
  double rz = precondition(cycle.preconditioner, cycle.r, q, NoUpdate{}).rz;
  advance(cycle, q, p, 0, 0);
  // A negative definite system is as good as a positive one, as long as the signs stay.
  for (double previous_pq = 0;;) {
    const double pq = cycle.a.apply_and_dot(p, q);
    if (!std::isfinite(pq) || !std::isfinite(rz)) {
      return cycle.give_up(Reason::not_finite);
    }
    if (pq == 0 || rz == 0 || (previous_pq != 0 && (pq < 0) != (previous_pq < 0))) {
      return cycle.give_up(Reason::indefinite);
    }
    const auto alpha = static_cast<R>(rz / pq);
    T* const residual = cycle.r.mutable_own().data();
    const T* const product = q.own().data();
    const Residual next =
        precondition(cycle.preconditioner, cycle.r, q, KOKKOS_LAMBDA(Offset i) { residual[i] -= alpha * product[i]; });
    const double beta = next.rz / rz;
    if (observe) {
      observe(alpha, beta);
    }
    advance(cycle, q, p, static_cast<R>(alpha * cycle.scale), static_cast<R>(beta));
    if (!cycle.proceeds(std::sqrt(next.rr))) {
      return;
    }
    if (beta < 0) {
      return cycle.give_up(Reason::indefinite);
    }
    rz = next.rz;
    previous_pq = pq;
  }
}

#define PARTITA_INSTANTIATE(T) template void run_cg(Cycle<T>&, const std::function<void(double, double)>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
