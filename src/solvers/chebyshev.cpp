#include <partita/solvers/chebyshev.hpp>

#include "krylov/cycle.hpp"

#include <partita/core/profile.hpp>

#include <Eigen/Eigenvalues>

namespace partita {

template <Scalar T> Spectrum estimate_spectrum(const PartitionedSparseMatrix<T>& a, int steps) {
  const Phase phase("spectrum");
  const Jacobi<T> jacobi(a);
  PartitionedVector<T> r(a.rows(), KOKKOS_LAMBDA(GlobalId id) { return static_cast<Real<T>>(noise_of(id) - 0.5); });
  transform(r, KOKKOS_LAMBDA(T noise, T entry) { return noise * std::sqrt(std::abs(entry)); }, r, a.diagonal());
  PartitionedVector<T> x(a.rows());
  Workspace<T> workspace;

  // The coefficients of conjugate gradients give the Lanczos matrix.
  std::vector<double> diagonal{0};
  std::vector<double> beside;
  double reduction = 1;
  const auto proceeds = [&](double /*residual*/) {
    return std::ssize(beside) < steps && reduction > std::numeric_limits<Real<T>>::epsilon();
  };
  detail::Cycle<T> cycle{.a = a,
                         .preconditioner = jacobi,
                         .x = x,
                         .r = r,
                         .scale = 1,
                         .count = proceeds,
                         .workspace = workspace,
                         .vectors_taken = 0};
  detail::run_cg(cycle, [&](double alpha, double beta) {
    diagonal.back() += 1 / alpha;
    diagonal.push_back(beta / alpha);
    beside.push_back(std::sqrt(std::abs(beta)) / alpha);
    reduction *= beta;
  });
  if (beside.empty()) {
    return {.lowest = 1, .highest = 1};
  }
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Eigen::VectorXd::Map(diagonal.data(), std::ssize(beside)),
                                Eigen::VectorXd::Map(beside.data(), std::ssize(beside) - 1), Eigen::EigenvaluesOnly);
  // The eigenvalues average one, whatever the matrix.
  const double highest = std::max(1.0, solver.eigenvalues().maxCoeff());
  return {.lowest = std::clamp(solver.eigenvalues().minCoeff(), highest / 1000, highest), .highest = highest};
}

template <Scalar T>
ChebyshevIteration<T>::ChebyshevIteration(const PartitionedSparseMatrix<T>& a, const ChebyshevOptions& options)
    : ChebyshevIteration(
          a, a.diagonal(), options.degree, options.interval ? *options.interval : [&] {
            const Spectrum estimate = estimate_spectrum(a);
            return Spectrum{.lowest = estimate.lowest, .highest = 1.1 * estimate.highest};
          }()) {}

template <Scalar T>
ChebyshevIteration<T>::ChebyshevIteration(OperatorRef<T> a, Vector diagonal, int degree, Spectrum interval)
    : a_(a), jacobi_(std::move(diagonal)), product_(jacobi_.scaling().partition()), correction_(product_.partition()) {
  if (degree < 1 || !std::isfinite(interval.lowest + interval.highest) || interval.lowest <= 0 ||
      interval.highest <= interval.lowest) {
    throw Error("Chebyshev's iteration needs a positive degree and interval, not {} and [{}, {}]", degree,
                interval.lowest, interval.highest);
  }
  const double centre = (interval.highest + interval.lowest) / 2;
  const double radius = (interval.highest - interval.lowest) / 2;
  weights_.emplace_back(0, 1 / centre);
  for (double rho = radius / centre; std::ssize(weights_) < degree;) {
    const double previous = std::exchange(rho, 1 / (2 * centre / radius - rho));
    weights_.emplace_back(rho * previous, 2 * rho / radius);
  }
}

template <Scalar T> void ChebyshevIteration<T>::apply(const Vector& b, Vector& x) const {
  const Real<T> weight = weights_.front().second;
  for_each_entry(
      KOKKOS_LAMBDA(T & x_i, T & d_i, T b_i, T scaling) { x_i = d_i = weight * times(scaling, b_i); }, x, correction_,
      b, jacobi_.scaling());
  iterate(b, x, 1);
}

template <Scalar T> void ChebyshevIteration<T>::improve(const Vector& b, Vector& x) const { iterate(b, x, 0); }

template <Scalar T> void ChebyshevIteration<T>::iterate(const Vector& b, Vector& x, int first_step) const {
  for (const auto& weights : weights_ | std::views::drop(first_step)) {
    a_.apply(x, product_);
    for_each_entry(
        KOKKOS_LAMBDA(T & x_i, T & d_i, T b_i, T product, T scaling) {
          d_i = (weights.first == 0 ? T{} : weights.first * d_i) + weights.second * times(scaling, b_i - product);
          x_i += d_i;
        },
        x, correction_, b, product_, jacobi_.scaling());
  }
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template Spectrum estimate_spectrum(const PartitionedSparseMatrix<T>&, int);                                         \
  template class ChebyshevIteration<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
