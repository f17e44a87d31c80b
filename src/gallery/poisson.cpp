#include <partita/gallery/poisson.hpp>

#include <partita/partition/grid.hpp>

#include <array>
#include <bit>

namespace partita::gallery {
namespace {

using Point = std::array<GlobalId, 3>;

/// The unit cube's stiffness between two corners, by the number of axes along which they differ.
constexpr std::array<double, 4> stiffness{1.0 / 3, 0, -1.0 / 12, -1.0 / 12};

Point shifted(Point point, unsigned corner, int sign) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    point[axis] += sign * static_cast<int>((corner >> axis) & 1U);
  }
  return point;
}

/// Adds the node's row, with each entry summed over its cells in ascending order to keep it symmetric.
void add_row(Buffer<Triplet<double>>& triplets, GlobalId row, GlobalId n) {
  const Point node{row % n, row / n % n, row / (n * n)};
  std::array<std::optional<Triplet<double>>, 27> stencil;
  for (unsigned own_corner = 8; own_corner-- > 0;) {
    const Point cell = shifted(node, own_corner, -1);
    if (std::ranges::min(cell) < 0 || std::ranges::max(cell) > n - 2) {
      continue;
    }
    const double weight = (1 + 9 * noise_of(cell[0], cell[1], cell[2])) / static_cast<double>(n - 1);
    for (unsigned corner = 0; corner < 8; ++corner) {
      const Point other = shifted(cell, corner, 1);
      auto& entry = stencil.at(13 + (other[0] - node[0]) + 3 * (other[1] - node[1]) + 9 * (other[2] - node[2]));
      const bool is_cut = corner != own_corner && (node[0] == 0 || other[0] == 0);
      entry = {.row = row,
               .column = other[0] + n * (other[1] + n * other[2]),
               .value = (entry ? entry->value : 0) +
                        (is_cut ? 0 : weight * stiffness.at(std::popcount(corner ^ own_corner)))};
    }
  }
  for (const auto& entry : stencil) {
    if (entry) {
      triplets.push_back(*entry);
    }
  }
}

}  // namespace

PartitionedSparseMatrix<double> poisson(const Communicator& comm, GlobalId nodes) {
  if (nodes < 2) {
    throw Error("a box needs at least 2 nodes along each side, not {}", nodes);
  }
  require_memory(comm, std::pow(static_cast<double>(nodes), 3) * 27 * 52 / comm.size(),
                 compose("a box of {}^3 nodes", nodes));
  const Partition partition = Grid(comm, {nodes, nodes, nodes}).partition();
  Buffer<Triplet<double>> triplets;
  triplets.reserve(27UZ * partition.own_size());
  for (const GlobalId row : partition.own_nodes()) {
    add_row(triplets, row, nodes);
  }
  return {partition, partition, triplets};
}

}  // namespace partita::gallery
