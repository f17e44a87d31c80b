// What two examples share: the unit square in quadratic triangles.
#pragma once

#include <partita/assembly/dofs.hpp>

#include <Eigen/Dense>

namespace example {

/// This rank's triangles of a square with `n` cells along a side. Vertex (i, j) has the key `i + (n + 1) j`.
class Square {
public:
  /// The shape functions at one quadrature point.
  struct Sample {
    double weight;
    Eigen::Vector2d position;
    Eigen::Vector3d linear;
    Eigen::Vector<double, 6> quadratic;
    Eigen::Matrix<double, 6, 2> gradients;
  };

  Square(const partita::Communicator& comm, partita::GlobalId n) : n_(n) {
    const partita::Range mine = partita::even_share(n * n, comm.size(), comm.rank());
    for (partita::GlobalId k = mine.begin; k < mine.end; ++k) {
      const partita::GlobalId corner = k + k / n;
      vertices.push_back({corner, corner + 1, corner + n + 2});
      vertices.push_back({corner, corner + n + 2, corner + n + 1});
    }
  }

  /// Each triangle's vertices, and then its edges, named by their ends.
  std::vector<std::array<partita::Key, 6>> quadratic_nodes() const {
    std::vector<std::array<partita::Key, 6>> nodes;
    nodes.reserve(vertices.size());
    for (const auto [a, b, c] : vertices) {
      nodes.push_back({a, b, c, partita::Key{a, b}, partita::Key{b, c}, partita::Key{c, a}});
    }
    return nodes;
  }

  /// A vertex, or the middle of an edge.
  Eigen::Vector2d position(const partita::Key& key) const {
    const auto [j0, i0] = std::div(key.numbers().front(), n_ + 1);
    const auto [j1, i1] = std::div(key.numbers().back(), n_ + 1);
    return Eigen::Vector2<partita::GlobalId>(i0 + i1, j0 + j1).cast<double>() / (2 * static_cast<double>(n_));
  }

  static bool is_on_boundary(const Eigen::Vector2d& x) { return x.minCoeff() == 0 || x.maxCoeff() == 1; }

  /// Calls `add(Sample)` at the middle of each edge, which integrates quadratics exactly.
  void integrate(partita::LocalId cell, const auto& add) const {
    Eigen::Matrix3d corners;
    for (int k = 0; k < 3; ++k) {
      corners.col(k) << position(vertices[cell].at(k)), 1;
    }
    const Eigen::Matrix<double, 3, 2> slopes = corners.inverse().leftCols<2>();
    for (int edge = 0; edge < 3; ++edge) {
      Sample at{};
      at.weight = std::abs(corners.determinant()) / 6;
      at.linear = (Eigen::Vector3d::Unit(edge) + Eigen::Vector3d::Unit((edge + 1) % 3)) / 2;
      at.position = corners.topRows<2>() * at.linear;
      at.quadratic.setUnit(3 + edge);
      for (int k = 0; k < 3; ++k) {
        const int next = (k + 1) % 3;
        at.gradients.row(k) = (4 * at.linear[k] - 1) * slopes.row(k);
        at.gradients.row(3 + k) = 4 * (at.linear[k] * slopes.row(next) + at.linear[next] * slopes.row(k));
      }
      add(at);
    }
  }

  std::vector<std::array<partita::GlobalId, 3>> vertices;

private:
  partita::GlobalId n_;
};

}  // namespace example
