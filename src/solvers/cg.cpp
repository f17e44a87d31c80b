#include <partita/solvers/cg.hpp>

#include "refinement.hpp"

#include <partita/vector/measures.hpp>

namespace partita {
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

/// The method of Hestenes and Stiefel, in three passes: the product with its dot, the residual's update
/// with its dots, and the updates of `x` and `p`. A pointwise preconditioner never stores `z`.
template <Scalar T> class ConjugateGradients {
public:
  using Vector = PartitionedVector<T>;
  using R = Real<T>;

  ConjugateGradients(OperatorRef<T> a, OperatorRef<T> preconditioner, Vector& x)
      : a_(a), preconditioner_(preconditioner), x_(&x), p_(x.partition()), q_(x.partition()) {}

  void operator()(detail::Cycle& cycle, Vector& r) {
    double rz = precondition(r, detail::NoUpdate{}).rz;
    p_.fill(T{});
    advance(r, 0, 0);
    // A negative definite system is as good as a positive one, as long as the signs stay.
    for (double previous_pq = 0;;) {
      const double pq = a_.apply_and_dot(p_, q_);
      if (!std::isfinite(pq) || !std::isfinite(rz)) {
        return cycle.fail(Reason::not_finite);
      }
      if (pq == 0 || rz == 0 || (previous_pq != 0 && (pq < 0) != (previous_pq < 0))) {
        return cycle.fail(Reason::indefinite);
      }
      const auto alpha = static_cast<R>(rz / pq);
      T* const residual = r.mutable_own().data();
      const T* const q = q_.own().data();
      const Residual next = precondition(r, KOKKOS_LAMBDA(Offset i) { residual[i] -= alpha * q[i]; });
      const bool proceeds = cycle.proceeds(std::sqrt(next.rr));
      advance(r, static_cast<R>(alpha * cycle.scale()), static_cast<R>(next.rz / rz));
      if (!proceeds) {
        return;
      }
      if (next.rz / rz < 0) {
        return cycle.fail(Reason::indefinite);
      }
      rz = next.rz;
      previous_pq = pq;
    }
  }

private:
  /// Applies `update` to `r`, and measures it. A general preconditioner leaves `z` in `q_`.
  template <class Update> Residual precondition(const Vector& r, const Update& update) {
    if (const Vector* scaling = preconditioner_.scaling()) {
      return detail::run_pass(r.comm(), ScaledResidual{}, update, r.entries(), scaling->entries());
    }
    const auto rr = static_cast<double>(detail::run_pass(r.comm(), SquaredNorm2{}, update, r.entries()));
    return {.rr = rr, .rz = preconditioner_.is_identity() ? rr : preconditioner_.apply_and_dot(r, q_)};
  }

  /// `x += alpha p`, then `p = z + beta p`.
  void advance(const Vector& r, R alpha, R beta) {
    T* const x = x_->mutable_own().data();
    T* const p = p_.mutable_own().data();
    const auto step = [&](auto z) {
      for_each_index(
          "partita::cg_advance", r.partition().own_size(), KOKKOS_LAMBDA(Offset i) {
            const T direction = p[i];
            p[i] = z(i) + beta * direction;
            x[i] += alpha * direction;
          });
    };
    const Vector* scaling = preconditioner_.scaling();
    const T* const z = (scaling != nullptr || preconditioner_.is_identity() ? r : q_).own().data();
    if (scaling != nullptr) {
      const T* const factors = scaling->own().data();
      step(KOKKOS_LAMBDA(Offset i) { return std::real(factors[i]) * z[i]; });
    } else {
      step(KOKKOS_LAMBDA(Offset i) { return z[i]; });
    }
  }

  OperatorRef<T> a_;
  OperatorRef<T> preconditioner_;
  Vector* x_;
  Vector p_;
  Vector q_;
};

}  // namespace

template <Scalar T>
SolveResult cg(OperatorArgument<T> a, const PartitionedVector<T>& b, PartitionedVector<T>& x,
               OperatorArgument<T> preconditioner, const SolveOptions& options) {
  ConjugateGradients<T> method(a, preconditioner, x);
  return detail::refine<T>(a, b, x, options, std::ref(method));
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template SolveResult cg(OperatorRef<T>, const PartitionedVector<T>&, PartitionedVector<T>&, OperatorRef<T>,          \
                          const SolveOptions&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
