// Where every method's stopping rule and result come from: cycles run until the true residual meets the
// tolerance or stops improving.

#include "cycle.hpp"

#include <partita/core/profile.hpp>

#include <cmath>

namespace partita {
namespace {

/// After the first cycle, rounding is probably what is left. Short cycles find that out promptly.
constexpr double later_cycle_reduction = 1e-3;

template <Scalar T> constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

template <Scalar T> void validate(const Communicator& comm, const SolveOptions<T>& options, double relative) {
  const auto bits = [](double value) { return std::bit_cast<std::int64_t>(value); };
  const std::uint64_t digest = hash_of(bits(relative), bits(options.absolute_tolerance), options.max_iterations,
                                       options.restart, options.null_space != nullptr, options.project_right_side);
  require_same(comm, static_cast<std::int64_t>(digest >> 40U), "the digest of the solve's options");
  if (std::isnan(relative + options.absolute_tolerance) || relative < 0 || options.absolute_tolerance < 0 ||
      options.max_iterations < 0) {
    throw Error("the tolerances ({} relative, {} absolute) and the iteration limit ({}) must not be negative or NaN",
                relative, options.absolute_tolerance, options.max_iterations);
  }
  if (options.restart < 1 || options.restart > 10'000) {
    throw Error("the restart length must be from 1 to 10000, but is {}", options.restart);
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

/// A preconditioner that keeps out of a null space.
template <Scalar T> struct Projected {
  void apply(const PartitionedVector<T>& x, PartitionedVector<T>& y) const {
    inner.apply(x, y);
    null_space->remove_from(y);
  }

  OperatorRef<T> inner;
  const NullSpace<T>* null_space;
};

template <Scalar T> void run_cycle(Method::Kind kind, detail::Cycle<T>& cycle, int restart) {
  using enum Method::Kind;
  switch (kind) {
    case cg: detail::run_cg(cycle); break;
    case pipelined_cg: detail::run_pipelined_cg(cycle); break;
    case minres: detail::run_minres(cycle); break;
    case gmres:
    case fgmres: detail::run_gmres(cycle, restart, kind == fgmres); break;
    case bicgstab: detail::run_bicgstab(cycle); break;
  }
}

template <Scalar T> class Solve {
public:
  using Vector = PartitionedVector<T>;

  Solve(OperatorRef<T> a, const Vector& b, Vector& x, const SolveOptions<T>& options, double relative)
      : a_(a), b_(&b), x_(&x), options_(&options),
        workspace_(options.workspace != nullptr ? options.workspace : &own_workspace_) {
    if (options.null_space != nullptr) {
      Vector& projected = next_vector();
      copy(b, projected);
      const double removed = options.null_space->remove_from(projected);
      if (options.project_right_side) {
        b_ = &projected;
        if (norm(projected) < 10 * std::numeric_limits<Real<T>>::epsilon() * removed) {
          projected.fill(T{});  // What is left is the projection's rounding.
        }
      } else {
        unreachable_ = removed;
      }
    }
    b_norm_ = norm(*b_);
    tolerance_ = std::max(b_norm_ == 0 ? 0 : relative * b_norm_, options.absolute_tolerance);
  }

  SolveResult run(Method::Kind kind, OperatorRef<T> preconditioner) {
    if (b_norm_ == 0) {
      x_->fill(T{});
    }
    Vector& r = next_vector();
    find_residual(r);
    record(result_.residual);
    std::optional<Reason> reason = verdict();
    while (!reason) {
      const double before = result_.residual;
      detail::Cycle<T> cycle = prepare(r, preconditioner);
      run_cycle(kind, cycle, options_->restart);
      find_residual(r);
      reason = verdict().or_else([&] { return cycle.failure; });
      if (!reason && result_.residual > before / 2) {
        result_.backward_error = result_.residual / (estimate_norm(a_, x_->partition()) * norm(*x_) + b_norm_);
        reason = result_.backward_error < 100 * epsilon<T> ? Reason::attainable_accuracy : cycle.obstacle;
      }
    }
    result_.reason = *reason;
    result_.relative_residual = result_.residual == 0 ? 0 : result_.residual / b_norm_;
    x_->consistent();
    return std::move(result_);
  }

private:
  Vector& next_vector() { return workspace_->at(vectors_taken_++, x_->partition()); }

  void find_residual(Vector& r) {
    if (options_->null_space != nullptr) {
      options_->null_space->remove_from(*x_);
    }
    a_.apply(*x_, r);
    axpby(T{1}, *b_, T{-1}, r);
    result_.residual = norm(r);
  }

  void record(double residual) {
    result_.history.push_back(residual);
    if (options_->monitor) {
      options_->monitor(result_.iterations, residual);
    }
  }

  std::optional<Reason> verdict() const {
    if (!std::isfinite(result_.residual) || !std::isfinite(b_norm_)) {
      return Reason::not_finite;
    }
    if (result_.residual <= tolerance_) {
      return Reason::converged;
    }
    if (unreachable_ > std::max(tolerance_, 100 * epsilon<T> * b_norm_)) {
      return Reason::incompatible;
    }
    return result_.iterations >= options_->max_iterations ? std::optional(Reason::iteration_limit) : std::nullopt;
  }

  detail::Cycle<T> prepare(Vector& r, OperatorRef<T> preconditioner) {
    if (options_->null_space != nullptr) {
      options_->null_space->remove_from(r);
    }
    // A power of two scales without rounding.
    const auto unit = static_cast<Real<T>>(
        std::min<double>(std::exp2(std::logb(result_.residual)), std::numeric_limits<Real<T>>::max()));
    transform(r, KOKKOS_LAMBDA(T entry) { return entry / unit; }, r);
    const double target = result_.iterations == 0 ? std::max(tolerance_ - unreachable_, result_.residual * epsilon<T>)
                                                  : std::max(tolerance_ / 4, result_.residual * later_cycle_reduction);
    const auto count = [this, target](double residual) {
      ++result_.iterations;
      record(residual);
      return residual > target && result_.iterations < options_->max_iterations;
    };
    return {.a = a_,
            .preconditioner = preconditioner,
            .x = *x_,
            .r = r,
            .scale = unit,
            .count = count,
            .workspace = *workspace_,
            .vectors_taken = vectors_taken_};
  }

  OperatorRef<T> a_;
  const Vector* b_;
  Vector* x_;
  const SolveOptions<T>* options_;
  Workspace<T> own_workspace_;
  Workspace<T>* workspace_;
  std::size_t vectors_taken_ = 0;
  double b_norm_ = 0;
  double tolerance_ = 0;
  /// The part of `b` in the null space.
  double unreachable_ = 0;
  SolveResult result_;
};

}  // namespace

template <Scalar T>
SolveResult Method::operator()(OperatorArgument<T> a, const PartitionedVector<T>& b, PartitionedVector<T>& x,
                               OperatorArgument<T> preconditioner, const OptionsArgument<T>& options) const {
  const Phase phase("solve");
  const double relative = options.relative_tolerance.value_or(std::same_as<Real<T>, float> ? 1e-5 : 1e-8);
  validate(x.comm(), options, relative);
  require_same_own_ids(b.partition(), "b", x.partition(), "x");
  if (&b == &x) {
    throw Error("a solve cannot overwrite its own right side");
  }
  const Projected<T> projected{.inner = preconditioner, .null_space = options.null_space};
  return Solve<T>(a, b, x, options, relative)
      .run(kind, options.null_space != nullptr ? OperatorRef<T>(projected) : preconditioner);
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template SolveResult Method::operator()(OperatorRef<T>, const PartitionedVector<T>&, PartitionedVector<T>&,          \
                                          OperatorRef<T>, const SolveOptions<T>&) const;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
