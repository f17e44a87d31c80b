#include "basis.hpp"
#include "cycle.hpp"

#include <Eigen/Jacobi>

namespace partita::detail {
namespace {

/// Minimizes `|beta e1 - H y|` as the Hessenberg matrix `H` grows, by Givens rotations.
template <class S> class LeastSquares {
public:
  LeastSquares(int columns, double beta)
      : triangle_(columns, columns), right_(Eigen::VectorX<S>::Unit(columns + 1, 0) * beta) {}

  Offset size() const { return std::ssize(rotations_); }
  double residual() const { return std::abs(right_[size()]); }

  /// Returns false, and adds nothing, if the column depends on the earlier ones to within `precision`.
  bool add(Eigen::VectorX<S> column, double precision) {
    const Offset j = size();
    for (Offset i = 0; i < j; ++i) {
      column.applyOnTheLeft(i, i + 1, rotations_[i].adjoint());
    }
    Eigen::JacobiRotation<S> rotation;
    S pivot{};
    rotation.makeGivens(column[j], column[j + 1], &pivot);
    if (std::abs(pivot) <= precision * column.cwiseAbs().maxCoeff()) {
      return false;
    }
    column[j] = pivot;
    triangle_.col(j).head(j + 1) = column.head(j + 1);
    right_.applyOnTheLeft(j, j + 1, rotation.adjoint());
    rotations_.push_back(rotation);
    return true;
  }

  Eigen::VectorX<S> solution() const {
    return triangle_.topLeftCorner(size(), size()).template triangularView<Eigen::Upper>().solve(right_.head(size()));
  }

private:
  Eigen::MatrixX<S> triangle_;
  Eigen::VectorX<S> right_;
  std::vector<Eigen::JacobiRotation<S>> rotations_;
};

/// Makes `w` orthonormal to `v` by classical Gram-Schmidt, a second time if most of it cancels. Returns its
/// coefficients, and last its remaining length.
template <Scalar T> Eigen::VectorX<Promoted<T>> orthonormalize(Basis<T> v, PartitionedVector<T>& w) {
  Eigen::VectorX<Promoted<T>> column = Eigen::VectorX<Promoted<T>>::Zero(std::ssize(v) + 1);
  double length = 0;
  for (int pass = 0; pass < 2; ++pass) {
    const auto dots = dots_with(v, w);
    add_combination<T>(v, -dots, w);
    column.head(dots.size()) += dots;
    length = norm(w);
    if (length > 0.01 * dots.cwiseAbs().maxCoeff()) {
      break;
    }
  }
  if (length > 0) {
    scale(static_cast<Real<T>>(1 / length), w);
  }
  column[std::ssize(v)] = length;
  return column;
}

}  // namespace

/// The methods of Saad and Schultz (1986) and of Saad (1993). The flexible one keeps each `z = M v`.
template <Scalar T> void run_gmres(Cycle<T>& cycle, int restart, bool is_flexible) {
  std::vector<PartitionedVector<T>*> v;
  std::vector<PartitionedVector<T>*> z;
  const auto at = [&](auto& vectors, Offset k) -> PartitionedVector<T>& {
    return *(k < std::ssize(vectors) ? vectors[k] : vectors.emplace_back(&cycle.vector()));
  };
  auto& correction = cycle.vector();
  for (double beta = norm(cycle.r); beta > 0;) {
    axpby(static_cast<Real<T>>(1 / beta), cycle.r, 0, at(v, 0));
    LeastSquares<Promoted<T>> problem(restart, beta);
    bool proceeds = true;
    for (Offset j = 0; j < restart && proceeds; ++j) {
      PartitionedVector<T>& preconditioned = is_flexible ? at(z, j) : correction;
      cycle.preconditioner.apply(*v[j], preconditioned);
      cycle.a.apply(preconditioned, at(v, j + 1));
      const auto column = orthonormalize<T>(std::span(v).first(j + 1), *v[j + 1]);
      if (!column.allFinite()) {
        return cycle.give_up(Reason::not_finite);
      }
      proceeds = problem.add(column, 10 * std::numeric_limits<Real<T>>::epsilon());
      if (proceeds) {
        proceeds = cycle.proceeds(problem.residual());
      } else {
        cycle.interrupt(Reason::breakdown);
      }
    }

    PartitionedVector<T>& sum = is_flexible ? correction : *v[problem.size()];
    sum.fill(T{});
    add_combination<T>(std::span(is_flexible ? z : v).first(problem.size()), problem.solution(), sum);
    if (!is_flexible) {
      cycle.preconditioner.apply(sum, correction);
    }
    axpy(static_cast<Real<T>>(cycle.scale), correction, cycle.x);
    if (!proceeds) {
      return;
    }
    cycle.a.apply(correction, *v[0]);
    axpy(-1, *v[0], cycle.r);
    if (const double before = std::exchange(beta, norm(cycle.r)); beta > 0.999 * before) {
      return cycle.interrupt(Reason::stagnated);
    }
  }
}

#define PARTITA_INSTANTIATE(T) template void run_gmres(Cycle<T>&, int, bool);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
