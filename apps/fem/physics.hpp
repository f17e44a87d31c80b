#pragma once

#include "elements.hpp"

// Laws for `-div flux(grad u) = source`. Row `i` of a gradient belongs to component `i` of `u`.

namespace fem {

template <int D> struct Diffusion {
  static constexpr int dimension = D;
  static constexpr int components = 1;
  using Gradient = Eigen::Matrix<double, 1, D>;

  static Gradient flux(const Gradient& gradient) { return gradient; }

  template <int N> static void add_stiffness(const Cell<D, N>& cell, double factor, auto& ke) {
    Eigen::Map<Eigen::Matrix<double, N, N>> sum(ke.data());
    cell.integrate_gradients([&](const auto& at) {
      sum += (factor * at.weight * at.gradients).eval().lazyProduct(at.gradients.transpose());
    });
  }
};

/// Hooke's law; in two dimensions, plane strain.
template <int D> struct Elasticity {
  static constexpr int dimension = D;
  static constexpr int components = D;
  using Gradient = Eigen::Matrix<double, D, D>;

  Elasticity(double young, double poisson)
      : lambda(young * poisson / ((1 + poisson) * (1 - 2 * poisson))), mu(young / (2 + 2 * poisson)) {}

  Gradient flux(const Gradient& gradient) const {
    return lambda * gradient.trace() * Gradient::Identity() + mu * (gradient + gradient.transpose());
  }

  template <int N> void add_stiffness(const Cell<D, N>& cell, double factor, auto& ke) const {
    using Square = Eigen::Matrix<double, D * N, D * N>;
    Square products = Square::Zero();
    cell.integrate_gradients([&](const auto& at) {
      const Eigen::Vector<double, D * N> by_node = at.gradients.transpose().reshaped();
      products.noalias() += (factor * at.weight * by_node) * by_node.transpose();
    });
    for (int b = 0; b < N; ++b) {
      for (int a = 0; a < N; ++a) {
        const Gradient pair = products.template block<D, D>(D * a, D * b);
        Eigen::Map<Square>(ke.data()).template block<D, D>(D * a, D * b) +=
            lambda * pair + mu * (pair.transpose() + pair.trace() * Gradient::Identity());
      }
    }
  }

  double lambda;
  double mu;
};

/// A solution to verify against: each component is a linear function, or a sine, of its own phase.
template <class Law> class KnownSolution {
public:
  static constexpr int d = Law::dimension;
  using Value = Eigen::Vector<double, Law::components>;
  using Gradient = Law::Gradient;

  /// It varies over the box from `origin` with sides of `length`.
  KnownSolution(const Law& law, bool is_linear, const Position<d>& origin, double length)
      : law_(law), is_linear_(is_linear), origin_(origin),
        waves_(Gradient::NullaryExpr(
            [&](Eigen::Index i, Eigen::Index j) { return static_cast<double>(1 + (2 * i + j) % 3) / length; })) {}

  Value value(const Position<d>& x) const { return is_linear_ ? phases(x) : phases(x).array().sin(); }

  Gradient flux(const Position<d>& x) const {
    return law_.flux(is_linear_ ? waves_ : Gradient(phases(x).array().cos().matrix().asDiagonal() * waves_));
  }

  Value source(const Position<d>& x) const {
    Value sum = Value::Zero();
    for (int i = 0; i < Law::components && !is_linear_; ++i) {
      sum += std::sin(phases(x)[i]) * law_.flux(Value::Unit(i) * waves_.row(i)) * waves_.row(i).transpose();
    }
    return sum;
  }

private:
  Value phases(const Position<d>& x) const { return waves_ * (x - origin_) + Value::Ones(); }

  Law law_;
  bool is_linear_;
  Position<d> origin_;
  Gradient waves_;
};

}  // namespace fem
