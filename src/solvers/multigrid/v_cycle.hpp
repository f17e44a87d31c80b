#pragma once

#include "../../sparse/tuned_matrix.hpp"
#include "../host_solve.hpp"
#include "hierarchy.hpp"

#include <partita/vector/transfers.hpp>

namespace partita::detail {

/// A hierarchy's V-cycle on copies of its matrices in the type `F`. They are scaled to a largest diagonal entry of
/// one, and so is each right side, so the range of `F` is no limit. The hierarchy must outlive it.
template <Scalar T, Scalar F> class VCycle {
public:
  VCycle(const Hierarchy<T>& hierarchy, const PartitionedSparseMatrix<T>& a)
      : hierarchy_(&hierarchy), root_(hierarchy.to_root.value().to()) {
    for (const Coarsening<T>& step : hierarchy.steps) {
      levels_.emplace_back(Matrix(step.prolongation, Storage::general, false),
                           Matrix(step.restriction, Storage::general, false), Vector(step.prolongation.rows()),
                           Vector(step.restriction.rows()));
    }
    for (std::size_t level = 0; level <= levels_.size(); ++level) {
      right_sides_.emplace_back(hierarchy.matrix(level, a).rows());
    }
    solutions_ = right_sides_;
  }

  /// Takes the hierarchy's present numbers.
  void load(const PartitionedSparseMatrix<T>& a, int smoother_degree) {
    unit_ = power_of_two_near(hierarchy_->largest);
    for (const auto [index, level] : std::views::enumerate(levels_)) {
      const PartitionedSparseMatrix<T>& source = hierarchy_->matrix(index, a);
      const double factor = 1 / unit_;
      if (level.matrix) {
        level.matrix->refill(source, factor);
      } else {
        level.matrix.emplace(source, Storage::automatic, false, factor);
      }
      Vector diagonal(source.rows());
      transform(diagonal, KOKKOS_LAMBDA(T entry) { return entry * factor; }, source.diagonal());
      const double top = 1.1 * hierarchy_->steps[index].largest_eigenvalue;
      level.smoother.emplace(*level.matrix, std::move(diagonal), smoother_degree,
                             Spectrum{.lowest = top / 8, .highest = top});
    }
  }

  template <Scalar U> void apply(const PartitionedVector<U>& x, PartitionedVector<U>& y) const {
    const double size = std::same_as<T, F> ? 1 : power_of_two_near(norm_inf(x));
    const double inward = 1 / size;
    const double outward = size / unit_;
    transform(right_sides_.front(), KOKKOS_LAMBDA(U entry) { return T(entry) * inward; }, x);
    descend(0);
    transform(y, KOKKOS_LAMBDA(F entry) { return T(entry) * outward; }, solutions_.front());
  }

private:
  using Matrix = TunedMatrix<F>;
  using Vector = PartitionedVector<F>;

  struct Level {
    Matrix prolongation;
    Matrix restriction;
    mutable Vector residual;
    /// A vector of the next level before it is gathered.
    mutable Vector spread;
    std::optional<Matrix> matrix{};
    std::optional<ChebyshevIteration<F>> smoother{};
  };

  static double power_of_two_near(double value) { return std::isnormal(value) ? std::exp2(std::logb(value)) : 1; }

  void descend(std::size_t index) const {  // NOLINT(misc-no-recursion)
    const Vector& b = right_sides_[index];
    Vector& x = solutions_[index];
    if (index == levels_.size()) {
      solve_coarsest(b, x);
      return;
    }
    const Level& level = levels_[index];
    const auto& gathering = hierarchy_->steps[index].gathering;
    level.smoother.value().apply(b, x);
    level.matrix.value().apply(x, level.residual);
    axpby(1, b, -1, level.residual);
    level.restriction.apply(level.residual, gathering ? level.spread : right_sides_[index + 1]);
    if (gathering) {
      redistribute(gathering->vectors, level.spread, right_sides_[index + 1]);
    }
    descend(index + 1);
    if (gathering) {
      redistribute_back(gathering->vectors, solutions_[index + 1], level.spread);
    }
    level.prolongation.multiply(1, gathering ? level.spread : solutions_[index + 1], 1, x);
    level.smoother.value().improve(b, x);
  }

  void solve_coarsest(const Vector& b, Vector& x) const {
    redistribute(hierarchy_->to_root.value(), b, root_);
    fetch(root_.own(), dense_);
    hierarchy_->coarsest.solve_in_place(dense_);
    dense_ *= unit_;
    deliver(dense_, root_.mutable_own());
    redistribute_back(hierarchy_->to_root.value(), root_, x);
  }

  const Hierarchy<T>* hierarchy_;
  double unit_ = 1;
  std::deque<Level> levels_;
  mutable std::vector<Vector> right_sides_;
  mutable std::vector<Vector> solutions_;
  mutable Vector root_;
  mutable Eigen::VectorX<Promoted<T>> dense_;
};

}  // namespace partita::detail
