#include "support/testing.hpp"

#include <partita/partition/grid.hpp>

namespace partita::test {
namespace {

/// Fills a padded array's own points with their ids, exchanges, and compares every position with the closed form.
void expect_halo_of_ids(const std::vector<GlobalId>& extents, const GridOptions& options) {
  const Grid grid(world(), extents, options);
  const Buffer<LocalId> local = grid.padded_local_ids();
  std::vector<GlobalId> expected;
  std::vector<GlobalId> values;
  for (Offset position = 0; position < std::ssize(local); ++position) {
    GlobalId id = 0;
    bool is_own = true;
    bool exists = true;
    for (Offset axis = 0, rest = position, stride = 1; axis < std::ssize(extents); stride *= extents[axis++]) {
      const GlobalId x = grid.padded_box()[axis].begin + rest % grid.padded_box()[axis].size();
      rest /= grid.padded_box()[axis].size();
      id += stride * ((x + 10 * extents[axis]) % extents[axis]);
      is_own = is_own && grid.own_box()[axis].contains(x);
      exists = exists && (options.periodic[axis] || Range{.end = extents[axis]}.contains(x));
    }
    expected.push_back(exists ? id : -7);
    values.push_back(is_own ? id : -7);
    EXPECT_EQ(local[position] == absent ? -7 : grid.partition().to_global(local[position]), expected.back());
  }
  grid.halo().broadcast(values, values);
  EXPECT_EQ(values, expected);
  EXPECT_EQ(grid.partition().global_size(), std::ranges::fold_left(extents, 1, std::multiplies{}));
}

TEST(Grid, HalosOfAnyWidthAndDimensionHoldTheRightPoints) {
  expect_halo_of_ids({3}, {.ghost_layers = {5}, .periodic = {true}});
  expect_halo_of_ids({9, 8}, {.ghost_layers = {2, 1}, .periodic = {true, false}});
  expect_halo_of_ids({5, 4, 6}, {.ghost_layers = {1, 1, 1}, .periodic = {false, false, false}});
  expect_halo_of_ids(
      {3, 2, 4, 3}, {.ghost_layers = {1, 0, 3, 1}, .periodic = {true, true, true, false}, .ranks = {ranks(), 1, 1, 1}});
}

TEST(Grid, BoxesMayHaveGivenSizes) {
  const std::vector<GlobalId> sizes(std::from_range, std::views::iota(0, ranks()));
  const GlobalId total = ranks() * (ranks() - 1) / 2;
  const Grid grid(world(), {total, 2}, {.box_sizes = {sizes, {2}}});
  EXPECT_EQ(grid.own_box()[0], (Range{rank() * (rank() - 1) / 2, rank() * (rank() + 1) / 2}));
  EXPECT_THAT(message_of([&] { return Grid(world(), {total + 1, 2}, {.box_sizes = {sizes, {2}}}); }),
              HasSubstr("add up"));
}

TEST(Grid, ImpossibleLayoutsAreErrors) {
  EXPECT_THAT(message_of([] { return Grid(world(), {9, 9}, {.ranks = {ranks(), 2}}); }),
              HasSubstr("boxes, but there are"));
  EXPECT_THAT(message_of([] { return Grid(world(), {9, 9}, {.ghost_layers = {1}}); }), HasSubstr("has 1 entries"));
  EXPECT_THAT(message_of([] { return Grid(world(), {1'000'000, 1'000'000}); }), HasSubstr("use more ranks"));
}

}  // namespace
}  // namespace partita::test
