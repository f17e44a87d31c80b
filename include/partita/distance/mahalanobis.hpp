#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>
#include <partita/vector/measure.hpp>

// Quadratic forms of a Hermitian, positive semi-definite matrix. Each measure refers to its matrix, and
// takes whole vectors. A first round scales the vector, so that its product cannot overflow.

namespace partita {

namespace detail {

/// `d` divided by `2^exponent`, which is near its largest entry, and the product of `q` with that.
template <Scalar T> struct ScaledProduct {
  ScaledProduct(const PartitionedSparseMatrix<T>& q, const PartitionedVector<T>& x, const PartitionedVector<T>* y);

  PartitionedVector<T> d;
  PartitionedVector<T> qd;
  int exponent = 0;
};

struct QuadraticForm {
  int exponent;
  bool takes_root;
  double epsilon;

  template <class V> PARTITA_INLINE auto term(V d, V qd, V diagonal) const {
    return Sums{real(conj(d) * qd), abs2(d) * abs(diagonal)};
  }

  /// A form that is negative by no more than the rounding in its product is zero. In a semi-definite matrix, the
  /// diagonal bounds all entries.
  Wide finish(Sums<Wide, 2> total) const {
    const Wide form = total[0] < 0 && -total[0] <= total[1] * 64 * epsilon ? 0 : total[0];
    return takes_root ? std::ldexp(std::sqrt(form), exponent) : std::ldexp(form, 2 * exponent);
  }
};

auto reduce_for_distance(const QuadraticForm&, Reduction& reduction, const auto& partial) {
  return reduction.sum(partial);
}

template <Scalar T, bool TakesRoot> class OnMatrix {
public:
  explicit OnMatrix(const PartitionedSparseMatrix<T>& q) : q_(&q) {}

protected:
  auto form_of(const auto& use, const PartitionedVector<T>& x, const PartitionedVector<T>* y) const {
    const ScaledProduct<T> scaled(*q_, x, y);
    return use(QuadraticForm{.exponent = scaled.exponent,
                             .takes_root = TakesRoot,
                             .epsilon = std::numeric_limits<Real<T>>::epsilon()},
               scaled.d, scaled.qd, q_->diagonal());
  }

private:
  const PartitionedSparseMatrix<T>* q_;
};

}  // namespace detail

/// `dot(x - y, Q (x - y))`
template <Scalar T> struct SqMahalanobis : detail::OnMatrix<T, false> {
  explicit SqMahalanobis(const PartitionedSparseMatrix<T>& q) : SqMahalanobis::OnMatrix(q) {}
  auto expand(const auto& use, const PartitionedVector<T>& x, const PartitionedVector<T>& y) const {
    return this->form_of(use, x, &y);
  }
};

/// `sqrt(dot(x - y, Q (x - y)))`
template <Scalar T> struct Mahalanobis : detail::OnMatrix<T, true> {
  explicit Mahalanobis(const PartitionedSparseMatrix<T>& q) : Mahalanobis::OnMatrix(q) {}
  auto expand(const auto& use, const PartitionedVector<T>& x, const PartitionedVector<T>& y) const {
    return this->form_of(use, x, &y);
  }
};

/// `sqrt(dot(x, A x))`
template <Scalar T> struct EnergyNorm : detail::OnMatrix<T, true> {
  explicit EnergyNorm(const PartitionedSparseMatrix<T>& a) : EnergyNorm::OnMatrix(a) {}
  auto expand(const auto& use, const PartitionedVector<T>& x) const { return this->form_of(use, x, nullptr); }
};

/// Collective.
template <Scalar T> double energy_norm(const PartitionedSparseMatrix<T>& a, const PartitionedVector<T>& x) {
  return measure(EnergyNorm(a), x);
}

}  // namespace partita
