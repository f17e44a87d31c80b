#include <partita/gallery/box.hpp>

#include <partita/assembly/dirichlet.hpp>
#include <partita/assembly/element_assembler.hpp>
#include <partita/partition/grid.hpp>
#include <partita/sparse/algebra.hpp>

namespace partita::gallery {
namespace {

using Matrix = PartitionedSparseMatrix<double>;

/// The nodes of a box, cut into one smaller box per rank. A cell belongs to the owner of its first corner.
class Lattice {
public:
  /// The caller needs `bytes_per_node` of memory.
  Lattice(const Communicator& comm, const Box& box, int bytes_per_node)
      : nodes_(box.nodes), dimension_(box.dimension), own_(make_partition(comm, bytes_per_node)) {}

  const Partition& own() const { return own_; }
  GlobalId index_of(GlobalId node, int axis) const { return node / stride(axis) % nodes_; }
  double position_of(GlobalId node, int axis) const {
    return static_cast<double>(index_of(node, axis)) / static_cast<double>(nodes_ - 1);
  }

  Jagged<GlobalId> cells() const {
    std::vector<GlobalId> steps(1U << dimension_);
    for (int corner = 0; corner < std::ssize(steps); ++corner) {
      for (int axis = 0; axis < dimension_; ++axis) {
        steps[corner] += side_of_corner(corner, axis) * stride(axis);
      }
    }
    Jagged<GlobalId> cells;
    cells.values.reserve(steps.size() * own_.own_size());
    for (const GlobalId node : own_.own_nodes()) {
      if (std::ranges::all_of(std::views::iota(0, dimension_),
                              [&](int axis) { return index_of(node, axis) < nodes_ - 1; })) {
        cells.push_back(steps | std::views::transform([&](GlobalId step) { return node + step; }));
      }
    }
    return cells;
  }

private:
  GlobalId stride(int axis) const { return axis == 0 ? 1 : axis == 1 ? nodes_ : nodes_ * nodes_; }

  Partition make_partition(const Communicator& comm, int bytes_per_node) const {
    if (nodes_ < 2 || dimension_ < 1 || dimension_ > 3) {
      throw Error("a box has 1 to 3 dimensions and at least 2 nodes along each, not {} and {}", dimension_, nodes_);
    }
    require_memory(comm, std::pow(static_cast<double>(nodes_), dimension_) * bytes_per_node / comm.size(),
                   compose("a box of {}^{} nodes", nodes_, dimension_));
    return Grid(comm, std::vector(dimension_, nodes_)).partition();
  }

  GlobalId nodes_;
  int dimension_;
  Partition own_;
};

constexpr int no_axis = -1;

/// The integrals over the unit cell of products of two shape functions, each differentiated along an axis or
/// not at all. They are scaled by `6^dimension`, which makes them integers.
Eigen::MatrixXd integrals(int dimension, int test_axis, int trial_axis) {
  const Eigen::Index corners = 1U << dimension;
  return Eigen::MatrixXd::NullaryExpr(corners, corners, [=](Eigen::Index i, Eigen::Index j) {
    double product = 1;
    for (int axis = 0; axis < dimension; ++axis) {
      const int test = 2 * side_of_corner(static_cast<int>(i), axis) - 1;
      const int trial = 2 * side_of_corner(static_cast<int>(j), axis) - 1;
      if (axis == test_axis) {
        product *= axis == trial_axis ? 6 * test * trial : 3 * test;
      } else {
        product *= axis == trial_axis ? 3 * trial : test == trial ? 2 : 1;
      }
    }
    return product;
  });
}

Eigen::MatrixXd laplacian(int dimension) {
  Eigen::MatrixXd sum = integrals(dimension, 0, 0);
  for (int axis = 1; axis < dimension; ++axis) {
    sum += integrals(dimension, axis, axis);
  }
  return sum;
}

/// An element matrix is `k varying + constant`.
struct Element {
  Eigen::MatrixXd varying;
  Eigen::MatrixXd constant = Eigen::MatrixXd::Zero(varying.rows(), varying.cols());
};

/// Element entries and coefficients have few bits, so their sums are exact in any order.
Matrix assemble(const Communicator& comm, const Box& box, int components, const std::function<Element()>& describe) {
  const Lattice lattice(comm, box, 27 * (4 + 12 * components * components) + 300);
  const Element element = describe();
  const Jagged<GlobalId> cells = lattice.cells();
  const Partition nodes = lattice.own().with_more_ghosts(cells.values);
  const auto local_node = [ids = nodes.map(Memory::host)](GlobalId node) { return ids.local_node(node); };
  const CellDofs dofs(
      nodes.with_block_size(components),
      {.offsets = cells.offsets, .values = {std::from_range, cells.values | std::views::transform(local_node)}});

  Matrix a = ElementAssembler<double>(dofs).assemble_matrix([&](LocalId cell, auto& ke) {
    const double k = 1 + std::floor(9 * 1024 * noise_of(cells[cell].front())) / 1024;
    ke.reshaped() = k * element.varying.reshaped() + element.constant.reshaped();
  });
  scale(std::pow(static_cast<double>(box.nodes - 1), 2 - box.dimension) / std::pow(6, box.dimension), a);

  if (box.is_fixed) {
    std::vector<LocalId> fixed;
    for (LocalId node = 0; const GlobalId id : nodes.own_nodes()) {
      if (lattice.index_of(id, 0) == 0) {
        fixed.append_range(std::views::iota(node * components, (node + 1) * components));
      }
      ++node;
    }
    Dirichlet<double>(dofs.partition(), std::move(fixed)).apply(a);
  }
  return a;
}

/// Enters the cell's facets on the sides of the box into their groups.
void add_outer_facets(Mesh& mesh, LocalId cell) {
  const std::span<const LocalId> nodes = mesh.cells.nodes_of(cell);
  const std::size_t opposite = mesh.dimension == 1 ? 1 : nodes.size() - 2;
  for (int side = 0; side < 2 * mesh.dimension; ++side) {
    const auto is_on_side = [&](LocalId node) { return mesh.points[node].at(side / 2) == side % 2; };
    if (is_on_side(nodes[side % 2 == 0 ? 0 : opposite])) {
      mesh.groups[side].elements.push_back(
          element_digest(nodes | std::views::filter(is_on_side) |
                         std::views::transform([&](LocalId node) { return mesh.cells.key(node).numbers().front(); })));
    }
  }
}

}  // namespace

Matrix poisson(const Communicator& comm, const Box& box) {
  return assemble(comm, box, 1, [&] { return Element{.varying = laplacian(box.dimension)}; });
}

Matrix elasticity(const Communicator& comm, const Box& box) {
  const int d = box.dimension;
  return assemble(comm, box, std::clamp(d, 1, 3), [&] {
    constexpr double lambda = 1.5;
    Eigen::MatrixXd ke(d << d, d << d);
    for (int i = 0; i < d; ++i) {
      for (int j = 0; j < d; ++j) {
        ke(Eigen::seqN(i, 1 << d, d), Eigen::seqN(j, 1 << d, d)) =
            lambda * integrals(d, i, j) + integrals(d, j, i) + (i == j ? 1 : 0) * laplacian(d);
      }
    }
    return Element{.varying = ke};
  });
}

Matrix convection(const Communicator& comm, const Box& box) {
  return assemble(comm, box, 1, [&] {
    Element element{.varying = laplacian(box.dimension)};
    for (int axis = 0; axis < box.dimension; ++axis) {
      element.constant += std::exp2(1 - axis) * integrals(box.dimension, no_axis, axis);
    }
    return element;
  });
}

PartitionedVector<double> coordinates(const Communicator& comm, const Box& box) {
  const Lattice lattice(comm, box, 64);
  Buffer<double> own;
  for (const GlobalId node : lattice.own().own_nodes()) {
    for (int axis = 0; axis < box.dimension; ++axis) {
      own.push_back(lattice.position_of(node, axis));
    }
  }
  return {lattice.own().with_block_size(box.dimension), own};
}

Mesh mesh(const Communicator& comm, const Box& box) {
  const Lattice lattice(comm, box, 1000);
  Mesh result{.dimension = box.dimension, .cells = number_dofs(comm, lattice.cells()), .points = {}};
  for (int side = 0; side < 2 * box.dimension; ++side) {
    result.groups.push_back(
        {.dimension = box.dimension - 1, .number = side + 1, .name = compose("{:c}{}", 'x' + side / 2, side % 2)});
  }
  result.points.assign(result.cells.partition().local_size(), Point{});
  for (LocalId node = 0; node < std::ssize(result.points); ++node) {
    const GlobalId id = result.cells.key(node).numbers().front();
    for (int axis = 0; axis < box.dimension; ++axis) {
      const double position = result.points[node].at(axis) = lattice.position_of(id, axis);
      if (position == 0 || position == 1) {
        result.groups[2 * axis + static_cast<int>(position)].nodes.push_back(node);
      }
    }
  }
  for (LocalId cell = 0; cell < result.cells.cell_count(); ++cell) {
    add_outer_facets(result, cell);
  }
  return result;
}

}  // namespace partita::gallery
