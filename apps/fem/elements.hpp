#pragma once

#include <partita/assembly/mesh.hpp>

#include <Eigen/Dense>

// Quadrature on linear simplices and on multilinear boxes, in `D` dimensions.

namespace fem {

template <int D> using Position = Eigen::Vector<double, D>;

/// The shape functions of `N` corners over `R` reference coordinates, at one quadrature point.
template <int R, int N> struct Sample {
  double weight;
  Eigen::Vector<double, N> values;
  Eigen::Matrix<double, N, R> derivatives;
};

/// The rule with one point near each corner: exact to degree 2 on a simplex, and Gauss's on a box.
template <int R, int N> Sample<R, N> sample_near(int corner) {
  Sample<R, N> sample{};
  if constexpr (N == R + 1) {
    const double far = (1 - 1 / std::sqrt(R + 2.0)) / N;
    sample.weight = 1 / std::tgamma(N + 1.0);
    sample.values.setConstant(far);
    sample.values[corner] = 1 - R * far;
    sample.derivatives << -Position<R>::Ones().transpose(), Eigen::Matrix<double, R, R>::Identity();
  } else {
    sample.weight = 1.0 / N;
    for (int k = 0; k < N; ++k) {
      const auto factor = [&](int axis) {
        return 0.5 + (partita::side_of_corner(k, axis) == partita::side_of_corner(corner, axis) ? 0.5 : -0.5) *
                         std::numbers::inv_sqrt3;
      };
      sample.values[k] =
          Position<R>::NullaryExpr([&](Eigen::Index axis) { return factor(static_cast<int>(axis)); }).prod();
      for (int axis = 0; axis < R; ++axis) {
        sample.derivatives(k, axis) = (2 * partita::side_of_corner(k, axis) - 1) * sample.values[k] / factor(axis);
      }
    }
  }
  return sample;
}

template <int R, int N>
inline const std::array<Sample<R, N>, N> samples = [] {
  std::array<Sample<R, N>, N> all{};
  std::ranges::transform(std::views::iota(0, N), all.begin(), sample_near<R, N>);
  return all;
}();

template <int D, int N>
Eigen::Matrix<double, D, N> corners_of(const partita::Mesh& mesh, std::span<const partita::LocalId> nodes) {
  Eigen::Matrix<double, D, N> corners;
  for (int k = 0; k < N; ++k) {
    corners.col(k) = Position<D>::Map(mesh.points[nodes[k]].data());
  }
  return corners;
}

/// A cell of `N` corners, of either orientation.
template <int D, int N> class Cell {
public:
  struct Point {
    /// The quadrature weight times the volume that the point stands for.
    double weight;
    Position<D> position;
    Eigen::Vector<double, N> values;
    Eigen::Matrix<double, N, D> gradients;
  };

  Cell(const partita::Mesh& mesh, partita::LocalId cell)
      : corners_(corners_of<D, N>(mesh, mesh.cells.nodes_of(cell))) {}

  Position<D> centre() const { return corners_.rowwise().mean(); }

  void integrate(const std::invocable<Point> auto& add) const {
    for (const Sample<D, N>& sample : samples<D, N>) {
      add(point_of(sample));
    }
  }

  /// For integrands that depend on the gradients alone, which are constant on a simplex.
  void integrate_gradients(const std::invocable<Point> auto& add) const {
    if constexpr (N == D + 1) {
      Point whole = point_of(samples<D, N>.front());
      whole.weight *= N;
      add(whole);
    } else {
      integrate(add);
    }
  }

private:
  Point point_of(const Sample<D, N>& sample) const {
    const Eigen::Matrix<double, D, D> jacobian = corners_.lazyProduct(sample.derivatives);
    return {.weight = sample.weight * std::abs(jacobian.determinant()),
            .position = corners_ * sample.values,
            .values = sample.values,
            .gradients = sample.derivatives.lazyProduct(jacobian.inverse().eval())};
  }

  Eigen::Matrix<double, D, N> corners_;
};

/// Calls `use` with the cell as a `Cell` of its own shape.
template <int D> auto with_cell(const partita::Mesh& mesh, partita::LocalId cell, const auto& use) {
  return mesh.cells.nodes_of(cell).size() == D + 1 ? use(Cell<D, D + 1>(mesh, cell))
                                                   : use(Cell<D, (1 << D)>(mesh, cell));
}

/// Calls `add(position, shape values, outward normal times weight)` at each quadrature point of a facet.
template <int D>
void integrate_facet(const partita::Mesh& mesh, const partita::Boundary& boundary, partita::LocalId facet,
                     const auto& add) {
  const Position<D> inside = with_cell<D>(mesh, boundary.cells[facet], [](const auto& cell) { return cell.centre(); });
  const auto over = [&]<int N> {
    const auto corners = corners_of<D, N>(mesh, boundary.facets.nodes_of(facet));
    std::array<Position<D>, N> normals;
    Position<D> total = Position<D>::Zero();
    for (const auto [normal, sample] : std::views::zip(normals, samples<D - 1, N>)) {
      const Eigen::Matrix<double, D, D - 1> tangents = corners * sample.derivatives;
      if constexpr (D == 2) {
        normal = sample.weight * Position<2>(tangents[1], -tangents[0]);
      } else {
        normal = sample.weight * tangents.col(0).cross(tangents.col(1));
      }
      total += normal;
    }
    const double outward = std::copysign(1.0, total.dot(corners.rowwise().mean() - inside));
    for (const auto [normal, sample] : std::views::zip(normals, samples<D - 1, N>)) {
      add(Position<D>(corners * sample.values), sample.values, Position<D>(outward * normal));
    }
  };
  boundary.facets.nodes_of(facet).size() == D ? over.template operator()<D>()
                                              : over.template operator()<(1 << (D - 1))>();
}

}  // namespace fem
