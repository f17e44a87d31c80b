#pragma once

#include <partita/solvers/null_space.hpp>

#include <deque>

namespace partita {

/// Keeps the vectors of a Krylov method from one solve to the next. One solve may use it at a time.
template <Scalar T> class Workspace {
public:
  /// Vector number `k`, holding any values.
  PartitionedVector<T>& at(std::size_t k, const Partition& partition) {
    if (!partition_ || !partition_->is_copy_of(partition)) {
      vectors_.clear();
      partition_ = partition;
    }
    while (vectors_.size() <= k) {
      vectors_.emplace_back(partition);
    }
    return vectors_[k];
  }

private:
  /// Not that of a vector, since an operator may assign to its output.
  std::optional<Partition> partition_;
  std::deque<PartitionedVector<T>> vectors_;
};

/// Called on every rank with each entry of a solve's history.
using Monitor = std::function<void(int iteration, double residual)>;

/// A solve starts from the given `x`, and stops at `|b - A x| <= max(relative |b|, absolute)` in the 2-norm.
template <Scalar T = double> struct SolveOptions {
  /// By default 1e-8, or 1e-5 in single precision.
  std::optional<double> relative_tolerance{};
  double absolute_tolerance = 0;
  int max_iterations = 10'000;
  /// The iterations between restarts of GMRES and FGMRES.
  int restart = 30;
  Monitor monitor{};
  /// What the operator and its adjoint annihilate. `x` is returned orthogonal to it.
  const NullSpace<T>* null_space = nullptr;
  /// Whether to solve for the part of `b` that is orthogonal to the null space, rather than report the rest.
  bool project_right_side = false;
  Workspace<T>* workspace = nullptr;
};

/// An options argument, which takes its scalar type from the vectors.
template <class T> using OptionsArgument = std::type_identity_t<SolveOptions<T>>;

}  // namespace partita
