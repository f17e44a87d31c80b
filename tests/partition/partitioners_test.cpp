#include "support/testing.hpp"

#include <partita/partition/partitioners.hpp>

namespace partita::test {
namespace {

// A grid of 24 by 12 points, dealt to the ranks at random.
constexpr GlobalId columns = 24;
constexpr GlobalId points = columns * 12;

std::vector<GlobalId> later_neighbours(GlobalId id) {
  std::vector<GlobalId> neighbours{id % columns + 1 < columns ? id + 1 : points, id + columns};
  std::erase_if(neighbours, [](GlobalId other) { return other >= points; });
  return neighbours;
}

struct Quality {
  Offset smallest;
  Offset largest;
  int cut_edges = 0;
};

Quality quality_of(const Partition& partition, const std::vector<int>& own_colours, int parts) {
  const std::vector<double> colours = all_values(Vector(partition, std::vector<double>(std::from_range, own_colours)));
  const auto sizes = std::views::iota(0, parts) |
                     std::views::transform([&](int colour) { return std::ranges::count(colours, colour); });
  Quality quality{.smallest = std::ranges::min(sizes), .largest = std::ranges::max(sizes)};
  for (GlobalId id = 0; id < points; ++id) {
    quality.cut_edges += static_cast<int>(
        std::ranges::count_if(later_neighbours(id), [&](GlobalId other) { return colours[other] != colours[id]; }));
  }
  return quality;
}

TEST(Bisection, BalancesExactlyAndCutsAlongTheShortSides) {
  const Partition partition = random_partition(world(), points, 1);
  std::vector<double> coordinates;
  for (const GlobalId id : partition.own_nodes()) {
    coordinates.append_range(std::array<GlobalId, 2>{id % columns, id / columns});
  }
  for (const int parts : {1, 2, 5, 7, 8}) {
    const Quality quality = quality_of(partition, bisect_coordinates(world(), coordinates, 2, parts), parts);
    EXPECT_EQ(quality.smallest, points / parts);
    EXPECT_EQ(quality.largest, (points + parts - 1) / parts);
    if (parts == 2 || parts == 8) {
      EXPECT_EQ(quality.cut_edges, parts == 2 ? 12 : 3 * 12 + 24);
    }
  }
  std::ranges::fill(coordinates, 1e300);
  EXPECT_EQ(quality_of(partition, bisect_coordinates(world(), coordinates, 2, 3), 3).largest, points / 3);
  EXPECT_THAT(message_of([] { return bisect_coordinates(world(), std::vector{0.0, nan}, 1); }),
              HasSubstr("point 1 has the coordinate nan"));
}

TEST(Metis, CutsFewEdges) {
  const Partition partition = random_partition(world(), points, 2);
  Jagged<GlobalId> edges;
  for (const GlobalId id : partition.own_nodes()) {
    edges.push_back(later_neighbours(id));
  }
  if (!has_metis) {
    EXPECT_THAT(message_of([&] { return partition_graph(partition, edges); }), HasSubstr("no METIS"));
    return;
  }
  const Quality quality = quality_of(partition, partition_graph(partition, edges, 4), 4);
  EXPECT_LE(quality.largest, 1.05 * points / 4);
  EXPECT_LE(quality.cut_edges, 54);  // The best cut has 36 edges, and a random one about 400.
}

TEST(LocalityOrder, StraightensShuffledPaths) {
  std::vector<LocalId> path(std::from_range, std::views::iota(0, 100));
  std::ranges::shuffle(path, std::mt19937(1));
  const auto for_each_edge = [&](const auto& visit) {
    for (int k = 1; k < 100; ++k) {
      if (k != 40) {
        visit(path[k - 1], path[k]);
        visit(path[k], path[k - 1]);
      }
    }
  };
  const Jagged<LocalId> graph = group<LocalId>(100, for_each_edge);
  const std::vector<LocalId> order = locality_order(graph.offsets, graph.values);
  EXPECT_TRUE(std::ranges::is_permutation(order, path));
  for_each_edge(
      [&](LocalId a, LocalId b) { EXPECT_EQ(std::abs(std::ranges::find(order, a) - std::ranges::find(order, b)), 1); });
}

}  // namespace
}  // namespace partita::test
