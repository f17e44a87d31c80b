#pragma once

#include <partita/solvers/jacobi.hpp>
#include <partita/solvers/operator.hpp>

namespace partita {

/// An interval for the eigenvalues of `D^-1 A`, where `D` is the diagonal of `A`.
struct Spectrum {
  double lowest;
  double highest;
};

/// The extreme Ritz values after a few Lanczos steps, which for a definite matrix lie within the true
/// interval. Collective.
template <Scalar T> Spectrum estimate_spectrum(const PartitionedSparseMatrix<T>& a, int steps = 10);

struct ChebyshevOptions {
  /// One more than the products per application.
  int degree = 4;
  /// Where the polynomial is small. By default the estimated spectrum, widened by a tenth at the top.
  std::optional<Spectrum> interval{};
};

/// Chebyshev's iteration on top of Jacobi's, for a definite matrix, which must outlive it. It makes no
/// reductions, and does not depend on the partition. Every call is collective.
template <Scalar T> class ChebyshevIteration {
public:
  using Vector = PartitionedVector<T>;

  explicit ChebyshevIteration(const PartitionedSparseMatrix<T>& a, const ChebyshevOptions& options = {});
  explicit ChebyshevIteration(PartitionedSparseMatrix<T>&&, const ChebyshevOptions& = {}) = delete;

  /// For any operator with a known diagonal and interval.
  ChebyshevIteration(OperatorRef<T> a, Vector diagonal, int degree, Spectrum interval);

  /// Iterates on `A x = b` from zero.
  void apply(const Vector& b, Vector& x) const;
  /// Iterates from the given `x`.
  void improve(const Vector& b, Vector& x) const;

private:
  void iterate(const Vector& b, Vector& x, int first_step) const;

  OperatorRef<T> a_;
  Jacobi<T> jacobi_;
  /// The weights of the last correction and of the scaled residual, for each step.
  std::vector<std::pair<Real<T>, Real<T>>> weights_;
  mutable Vector product_;
  mutable Vector correction_;
};

}  // namespace partita
