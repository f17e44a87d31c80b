#include "support/testing.hpp"

#include <partita/assembly/dofs.hpp>

namespace partita::test {
namespace {

using Quad = std::array<GlobalId, 4>;

/// Cell (i, j) of a square with five nodes a side, whose keys are far apart.
Quad quad(GlobalId i, GlobalId j) {
  const auto key = [](GlobalId x, GlobalId y) { return (x + 5 * y - 7) * (GlobalId{1} << 58U); };
  return {key(i, j), key(i + 1, j), key(i + 1, j + 1), key(i, j + 1)};
}

TEST(Dofs, EveryCopyOfANodeAgreesOnItsIdAndOwner) {
  const auto owner_of = [](GlobalId i, GlobalId j) { return (i / 2 + 2 * (j / 2)) % ranks(); };
  std::vector<Quad> cells;
  std::vector<Quad> ghost_cells;
  for (const auto [i, j] : std::views::cartesian_product(std::views::iota(0, 4), std::views::iota(0, 4))) {
    const bool is_near = std::ranges::any_of(std::views::iota(0, 9), [&](int k) {
      return owner_of(std::clamp(i + k % 3 - 1, 0, 3), std::clamp(j + k / 3 - 1, 0, 3)) == rank();
    });
    if (is_near) {
      (owner_of(i, j) == rank() ? cells : ghost_cells).push_back(quad(i, j));
    }
  }
  const std::size_t own_cells = cells.size();
  cells.append_range(ghost_cells);
  const Dofs dofs = number_dofs(world(), cells, {.ghost_cells = static_cast<LocalId>(ghost_cells.size())});
  const Partition& partition = dofs.partition();
  EXPECT_EQ(partition.global_size(), 25);
  EXPECT_TRUE(partition.is_contiguous());
  EXPECT_EQ(dofs.own_cell_count(), own_cells);

  std::array<std::array<GlobalId, 2>, 25> owners{};
  for (LocalId node = 0; node < partition.own_size(); ++node) {
    owners.at(partition.to_global(node)) = {dofs.key(node).numbers().front(), rank()};
    EXPECT_TRUE(std::ranges::contains(cells | std::views::take(own_cells) | std::views::join,
                                      dofs.key(node).numbers().front()));
  }
  all_reduce(world(), std::span(owners.front().data(), 50), Op::sum);
  for (const auto [cell, keys] : std::views::enumerate(cells)) {
    for (const auto [key, node] : std::views::zip(keys, dofs.nodes_of(static_cast<LocalId>(cell)))) {
      EXPECT_EQ(dofs.find(key), node);
      EXPECT_THAT(owners.at(partition.to_global(node)), ElementsAre(key, partition.owner(node)));
    }
  }
  EXPECT_EQ(dofs.find(1), absent);
}

TEST(Dofs, NodesThatAllRanksShareAreOwnedEvenly) {
  const std::vector cells(1, std::views::iota(0, 84));
  const Dofs dofs = number_dofs(world(), cells, {.components = 2});
  EXPECT_EQ(dofs.partition().own_size(), 2 * 84 / ranks());
  EXPECT_EQ(dofs.dof(5, 1), 2 * dofs.find(5) + 1);
  EXPECT_THAT(message_of<LocalError>([&] { return dofs.dof(84); }), HasSubstr("84"));
}

TEST(Dofs, AnEdgeIsOneNodeInEitherDirection) {
  const GlobalId left = rank();
  const std::vector<std::vector<Key>> cells{{left, Key{left, 100}, Key{100, left + 1}}};
  EXPECT_EQ(number_dofs(world(), cells).partition().global_size(), 2 * ranks() + 1);
}

TEST(Dofs, KeyOrderDoesNotDependOnThePartition) {
  const auto numbered = [](int seed) {
    std::vector<std::array<GlobalId, 2>> cells;
    for (const GlobalId cell : random_partition(world(), 30, seed).own_nodes()) {
      cells.push_back({3 * cell, 3 * cell + 3});
    }
    return number_dofs(world(), cells);
  };
  const auto keys_of = [](const Dofs& dofs) {
    const auto key = [&](LocalId node) { return static_cast<double>(dofs.key(node).numbers().front()); };
    return std::vector<double>(std::from_range,
                               std::views::iota(0, dofs.partition().own_size()) | std::views::transform(key));
  };
  const Dofs first = numbered(1);
  const Dofs second = numbered(2);
  const Vector stored = in_key_order(first, Vector(first.partition(), keys_of(first)));
  EXPECT_TRUE(std::ranges::is_sorted(all_values(stored)));
  EXPECT_EQ(from_key_order(second, stored).own_values(), keys_of(second));
}

}  // namespace
}  // namespace partita::test
