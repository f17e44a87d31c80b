#pragma once

#include <partita/solvers/operator.hpp>
#include <partita/solvers/solve_result.hpp>

namespace partita::detail {

/// One run of a Krylov method on `A e = r`, whose result it adds to `x` times `scale`. The residual `r`
/// is the true one divided by `scale`, so its norm is near one and no inner product overflows.
class Cycle {
public:
  Cycle(const SolveOptions& options, SolveResult& result, double scale, double target)
      : options_(&options), result_(&result), scale_(scale), target_(target) {}

  double scale() const { return scale_; }
  /// Counts an iteration that left the scaled residual with this norm. Returns whether to go on.
  bool proceeds(double residual);
  /// Ends the solve, unless the true residual turns out to meet the tolerance.
  void fail(Reason reason) { failure_ = reason; }
  std::optional<Reason> failure() const { return failure_; }

private:
  const SolveOptions* options_;
  SolveResult* result_;
  double scale_;
  double target_;
  std::optional<Reason> failure_;
};

/// Runs `method(cycle, r)` until the true residual meets the tolerance or stops improving. This is
/// where every method's stopping rule and result come from. Collective.
template <Scalar T>
SolveResult refine(OperatorRef<T> a, const PartitionedVector<T>& b, PartitionedVector<T>& x,
                   const SolveOptions& options, const std::function<void(Cycle&, PartitionedVector<T>&)>& method);

}  // namespace partita::detail
