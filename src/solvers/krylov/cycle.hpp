#pragma once

#include <partita/solvers/krylov.hpp>

namespace partita::detail {

/// One run of a Krylov method on `A e = r`, whose result it adds to `x` times `scale`. The residual `r` is the
/// true one divided by `scale`, so its norm is near one and no inner product overflows.
template <Scalar T> struct Cycle {
  using Vector = PartitionedVector<T>;

  /// One more vector of the workspace, holding any values.
  Vector& vector() { return workspace.at(vectors_taken++, x.partition()); }

  Vector& zeros() {
    Vector& taken = vector();
    taken.fill(T{});
    return taken;
  }

  /// Counts an iteration that left the scaled residual with this norm. Returns whether to go on.
  bool proceeds(double residual) {
    if (!std::isfinite(residual)) {
      give_up(Reason::not_finite);
    }
    return count(residual * scale) && !failure;
  }

  /// Ends the solve, unless the true residual turns out to meet the tolerance.
  void give_up(Reason reason) { failure = reason; }

  /// Ends the cycle. If it has made progress, another one starts; otherwise this is the solve's reason.
  void interrupt(Reason reason) { obstacle = reason; }

  OperatorRef<T> a;
  OperatorRef<T> preconditioner;
  Vector& x;
  Vector& r;
  double scale;
  std::function<bool(double residual)> count;
  Workspace<T>& workspace;
  std::size_t vectors_taken;
  std::optional<Reason> failure{};
  Reason obstacle = Reason::stagnated;
};

/// `observe` gets each iteration's `alpha` and `beta`.
template <Scalar T> void run_cg(Cycle<T>& cycle, const std::function<void(double alpha, double beta)>& observe = {});
template <Scalar T> void run_pipelined_cg(Cycle<T>& cycle);
template <Scalar T> void run_minres(Cycle<T>& cycle);
template <Scalar T> void run_gmres(Cycle<T>& cycle, int restart, bool is_flexible);
template <Scalar T> void run_bicgstab(Cycle<T>& cycle);

}  // namespace partita::detail
