#pragma once

#include <partita/core/types.hpp>

#include <Eigen/LU>

namespace partita::detail {

/// Solves small dense systems of `double` or its complex form, singular ones too: elimination with full pivoting,
/// after scaling the diagonal to one, stops where only rounding is left.
template <class S> class DenseSolver {
public:
  /// `noise` is the relative accuracy of the entries.
  void factorize(const Eigen::MatrixX<S>& matrix, double noise = 1e-14);
  void solve_in_place(Eigen::VectorX<S>& x) const;

  bool is_singular() const { return rank_ < scaling_.size(); }
  /// The smallest pivot that counts, before scaling: about the smallest nonzero eigenvalue.
  double smallest_pivot() const;

private:
  Eigen::VectorXd scaling_;
  Eigen::FullPivLU<Eigen::MatrixX<S>> lu_;
  Eigen::Index rank_ = 0;
};

}  // namespace partita::detail
