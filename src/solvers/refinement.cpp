#include "refinement.hpp"

#include <partita/core/profile.hpp>

#include <cmath>

namespace partita::detail {
namespace {

/// After the first cycle, rounding is probably what is left. Short cycles find that out promptly.
constexpr double later_cycle_reduction = 1e-3;

void record(const SolveOptions& options, SolveResult& result, double residual) {
  result.history.push_back(residual);
  if (options.monitor) {
    options.monitor(result.iterations, residual);
  }
}

void validate(const Communicator& comm, const SolveOptions& options, double relative) {
  const auto bits = [](double value) { return std::bit_cast<std::int64_t>(value); };
  require_same(comm,
               static_cast<std::int64_t>(
                   hash_of(bits(relative), bits(options.absolute_tolerance), options.max_iterations) >> 40U),
               "the digest of the tolerances and the iteration limit");
  if (!(relative >= 0 && options.absolute_tolerance >= 0 && options.max_iterations >= 0)) {
    throw Error("the tolerances ({} relative, {} absolute) and the iteration limit ({}) must not be negative or NaN",
                relative, options.absolute_tolerance, options.max_iterations);
  }
}

/// A lower bound on the operator's 2-norm, by the power method.
template <Scalar T> double estimate_norm(OperatorRef<T> a, const Partition& partition) {
  PartitionedVector<T> v(partition, KOKKOS_LAMBDA(GlobalId id) { return static_cast<Real<T>>(noise_of(id) - 0.5); });
  PartitionedVector<T> w(partition);
  double length = norm(v);
  for (int step = 0; step < 8 && length > 0; ++step) {
    scale(static_cast<Real<T>>(1 / length), v);
    a.apply(v, w);
    std::swap(v, w);
    length = norm(v);
  }
  return length;
}

}  // namespace

bool Cycle::proceeds(double residual) {
  ++result_->iterations;
  record(*options_, *result_, residual * scale_);
  if (!std::isfinite(residual)) {
    fail(Reason::not_finite);
  }
  return !failure_ && residual * scale_ > target_ && result_->iterations < options_->max_iterations;
}

template <Scalar T>
SolveResult refine(OperatorRef<T> a, const PartitionedVector<T>& b, PartitionedVector<T>& x,
                   const SolveOptions& options, const std::function<void(Cycle&, PartitionedVector<T>&)>& method) {
  const Phase phase("solve");
  const double relative = options.relative_tolerance.value_or(std::same_as<Real<T>, float> ? 1e-5 : 1e-8);
  validate(x.comm(), options, relative);
  require_same_own_ids(b.partition(), "b", x.partition(), "x");
  if (&b == &x) {
    throw Error("a solve cannot overwrite its own right side");
  }
  const double b_norm = norm(b);
  const double tolerance = std::max(b_norm == 0 ? 0 : relative * b_norm, options.absolute_tolerance);
  if (b_norm == 0) {
    x.fill(T{});
  }

  SolveResult result;
  PartitionedVector<T> r(x.partition());
  std::optional<Reason> reason;
  for (double previous = std::numeric_limits<double>::infinity();; previous = result.residual) {
    a.apply(x, r);
    axpby(T{1}, b, T{-1}, r);
    result.residual = norm(r);
    const bool is_first = result.history.empty();
    if (is_first) {
      record(options, result, result.residual);
    }
    if (!std::isfinite(result.residual) || !std::isfinite(b_norm)) {
      reason = Reason::not_finite;
    } else if (result.residual <= tolerance) {
      reason = Reason::converged;
    } else if (!reason && result.iterations >= options.max_iterations) {
      reason = Reason::iteration_limit;
    } else if (!reason && result.residual > previous / 2) {
      reason = Reason::attainable_accuracy;
      result.backward_error = result.residual / (estimate_norm(a, x.partition()) * norm(x) + b_norm);
    }
    if (reason) {
      break;
    }
    // A power of two scales without rounding.
    const auto unit = static_cast<Real<T>>(
        std::min<double>(std::exp2(std::logb(result.residual)), std::numeric_limits<Real<T>>::max()));
    transform(r, KOKKOS_LAMBDA(T entry) { return entry / unit; }, r);
    const double target = is_first ? std::max(tolerance, result.residual * std::numeric_limits<Real<T>>::epsilon())
                                   : std::max(tolerance / 4, result.residual * later_cycle_reduction);
    Cycle cycle(options, result, unit, target);
    method(cycle, r);
    reason = cycle.failure();
  }
  result.reason = *reason;
  result.relative_residual = result.residual == 0 ? 0 : result.residual / b_norm;
  x.consistent();
  return result;
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template SolveResult refine(OperatorRef<T>, const PartitionedVector<T>&, PartitionedVector<T>&, const SolveOptions&, \
                              const std::function<void(Cycle&, PartitionedVector<T>&)>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
