#pragma once

#include <partita/sparse/transpose.hpp>

namespace partita {

/// Promises that the first of three factors is the conjugate transpose of the last, which makes updates faster.
struct FirstIsAdjointOfLast {};

/// The product of two or three matrices, with the plan that repeats it for new values in the same
/// patterns. A product of three stores no intermediate matrix. The work is done on the host.
template <Scalar T> class MatrixProduct {
public:
  using Matrix = PartitionedSparseMatrix<T>;

  /// Each factor's columns must have the own ids and block size of the next one's rows. Collective.
  MatrixProduct(const Matrix& a, const Matrix& b) : MatrixProduct(std::array{&a, &b}) {}
  MatrixProduct(const Matrix& a, const Matrix& b, const Matrix& c) : MatrixProduct(std::array{&a, &b, &c}) {}
  MatrixProduct(const Matrix& a, const Matrix& b, const Matrix& c, FirstIsAdjointOfLast)
      : MatrixProduct(std::array{&a, &b, &c}, true) {}

  /// Sends values alone. Collective.
  void update(const Matrix& a, const Matrix& b) { update(std::array{&a, &b}); }
  void update(const Matrix& a, const Matrix& b, const Matrix& c) { update(std::array{&a, &b, &c}); }

  template <class Self> auto&& result(this Self&& self) { return std::forward<Self>(self).result_; }

private:
  using Factors = std::span<const Matrix* const>;
  struct Plan;

  explicit MatrixProduct(Factors factors, bool is_galerkin = false);
  Matrix first_product(Factors factors, bool is_galerkin);
  void update(Factors factors);

  std::shared_ptr<const Plan> plan_;
  Matrix result_;
};

/// `P' A P` with the conjugate transpose of `P`, and the plan that repeats it.
template <Scalar T> class GalerkinProduct {
public:
  using Matrix = PartitionedSparseMatrix<T>;

  /// Collective.
  GalerkinProduct(const Matrix& a, const Matrix& p)
      : transposition_(p), restriction_(conjugated(transposition_(p))),
        product_(restriction_, a, p, FirstIsAdjointOfLast{}) {}

  /// Sends values alone. Collective.
  void update(const Matrix& a, const Matrix& p) {
    transposition_.update(p, restriction_);
    conjugate_entries(restriction_);
    product_.update(restriction_, a, p);
  }

  template <class Self> auto&& result(this Self&& self) { return std::forward<Self>(self).product_.result(); }

private:
  static Matrix conjugated(Matrix matrix) {
    conjugate_entries(matrix);
    return matrix;
  }

  Transposition transposition_;
  Matrix restriction_;
  MatrixProduct<T> product_;
};

/// `A B`, by a plan used once. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> multiply(const PartitionedSparseMatrix<T>& a, const PartitionedSparseMatrix<T>& b) {
  return MatrixProduct<T>(a, b).result();
}

/// `P' A P`, by a plan used once. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> galerkin(const PartitionedSparseMatrix<T>& a, const PartitionedSparseMatrix<T>& p) {
  return GalerkinProduct<T>(a, p).result();
}

}  // namespace partita
