#include "dense_solver.hpp"

namespace partita::detail {

template <class S> void DenseSolver<S>::factorize(const Eigen::MatrixX<S>& matrix, double noise) {
  scaling_.resize(matrix.rows());
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    const double size = matrix(i, i) != S{} ? std::abs(matrix(i, i)) : matrix.row(i).cwiseAbs().maxCoeff();
    scaling_[i] = size > 0 ? 1 / std::sqrt(size) : 0;
  }
  rank_ = matrix.size() == 0
              ? 0
              : lu_.setThreshold(noise).compute(scaling_.asDiagonal() * matrix * scaling_.asDiagonal()).rank();
}

template <class S> void DenseSolver<S>::solve_in_place(Eigen::VectorX<S>& x) const {
  if (rank_ == 0) {
    x.setZero();
    return;
  }
  x = lu_.permutationP() * (x.array() *= scaling_.array()).matrix();
  const auto factors = lu_.matrixLU().topLeftCorner(rank_, rank_);
  factors.template triangularView<Eigen::UnitLower>().solveInPlace(x.head(rank_));
  factors.template triangularView<Eigen::Upper>().solveInPlace(x.head(rank_));
  x.tail(x.size() - rank_).setZero();
  x = lu_.permutationQ() * x;
  x.array() *= scaling_.array();
}

template <class S> double DenseSolver<S>::smallest_pivot() const {
  double smallest = std::numeric_limits<double>::infinity();
  for (Eigen::Index k = 0; k < rank_; ++k) {
    const double factor = scaling_[lu_.permutationQ().indices()[k]];
    smallest = std::min(smallest, std::abs(lu_.matrixLU()(k, k)) / factor / factor);
  }
  return smallest;
}

template class DenseSolver<double>;
template class DenseSolver<std::complex<double>>;

}  // namespace partita::detail
