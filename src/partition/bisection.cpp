#include <partita/partition/partitioners.hpp>

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <cmath>

namespace partita {
namespace {

constexpr int key_bits = 32;
constexpr int digit_bits = 4;
constexpr int digit_values = 1 << digit_bits;

/// All cuts of one level of the recursion, made side by side. A group is the points that will share
/// a range of colours.
class Level {
public:
  Level(const Communicator& comm, std::span<const Range> groups, std::span<int> group_of)
      : comm_(&comm), groups_(groups), group_of_(group_of), keys_(group_of.size()) {}

  /// Gives each point its place along the longest side of its group's bounding box.
  void measure(std::span<const double> coordinates, int dimension) {
    // Each axis has its maximum, then its negated minimum.
    std::vector<double> bounds(groups_.size() * dimension * 2, -std::numeric_limits<double>::infinity());
    const auto box = [&](std::size_t group, int axis) { return &bounds[(group * dimension + axis) * 2]; };
    for (std::size_t point = 0; point < keys_.size(); ++point) {
      for (int axis = 0; axis < dimension; ++axis) {
        double* const ends = box(group_of_[point], axis);
        ends[0] = std::max(ends[0], coordinates[point * dimension + axis] / 2);
        ends[1] = std::max(ends[1], -coordinates[point * dimension + axis] / 2);
      }
    }
    all_reduce(*comm_, std::span(bounds), Op::max);
    std::vector<int> axes;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      const auto length = [&](int axis) { return box(group, axis)[0] + box(group, axis)[1]; };
      axes.push_back(std::ranges::max(std::views::iota(0, dimension) | std::views::reverse, {}, length));
    }
    for (std::size_t point = 0; point < keys_.size(); ++point) {
      const int axis = axes[group_of_[point]];
      const double* const ends = box(group_of_[point], axis);
      const double length = ends[0] + ends[1];
      const double place = length > 0 ? (coordinates[point * dimension + axis] / 2 + ends[1]) / length : 0;
      keys_[point] = static_cast<std::uint32_t>(place * std::numeric_limits<std::uint32_t>::max());
    }
  }

  /// Moves the `quota[g]` lowest points of each group `g` to group `2 g`, and the rest to `2 g + 1`.
  void split(std::vector<Offset> quota) {
    const std::vector<std::uint64_t> cuts = select(quota);
    // What is left of each quota goes to the points on the cut, in rank order.
    std::vector<Offset> ties(groups_.size());
    for (std::size_t point = 0; point < keys_.size(); ++point) {
      ties[group_of_[point]] += keys_[point] == cuts[group_of_[point]] ? 1 : 0;
    }
    std::vector<Offset> ties_so_far = ties;
    detail::reduce_in_place(*comm_, {.kind = detail::Pattern::Kind::scan}, std::span(ties_so_far), Op::sum);
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      quota[group] -= ties_so_far[group] - ties[group];
    }
    for (std::size_t point = 0; point < keys_.size(); ++point) {
      const int group = group_of_[point];
      const bool low = keys_[point] < cuts[group] || (keys_[point] == cuts[group] && quota[group]-- > 0);
      group_of_[point] = 2 * group + (low ? 0 : 1);
    }
  }

private:
  /// Finds the key at which each quota runs out, digit by digit, and takes the lower keys off the quota.
  std::vector<std::uint64_t> select(std::vector<Offset>& quota) const {
    std::vector<std::uint64_t> cuts(groups_.size());
    for (int shift = key_bits - digit_bits; shift >= 0; shift -= digit_bits) {
      std::vector<Offset> counts(groups_.size() * digit_values);
      for (std::size_t point = 0; point < keys_.size(); ++point) {
        const std::uint64_t leading = keys_[point] >> shift;
        if (leading / digit_values == cuts[group_of_[point]]) {
          ++counts[std::size_t{digit_values} * group_of_[point] + leading % digit_values];
        }
      }
      all_reduce(*comm_, std::span(counts), Op::sum);
      for (std::size_t group = 0; group < groups_.size(); ++group) {
        int digit = 0;
        for (; digit + 1 < digit_values && counts[group * digit_values + digit] < quota[group]; ++digit) {
          quota[group] -= counts[group * digit_values + digit];
        }
        cuts[group] = cuts[group] * digit_values + digit;
      }
    }
    return cuts;
  }

  const Communicator* comm_;
  std::span<const Range> groups_;
  std::span<int> group_of_;
  Buffer<std::uint32_t> keys_;
};

}  // namespace

std::vector<int> bisect_coordinates(const Communicator& comm, std::span<const double> coordinates, int dimension,
                                    std::optional<int> parts) {
  const Phase phase("coordinate bisection");
  const int colours = parts.value_or(comm.size());
  require_same(comm, colours, "the number of parts");
  require_same(comm, dimension, "the dimension");
  agree(comm, [&] {
    if (colours < 1 || dimension < 1 || coordinates.size() % dimension != 0) {
      throw LocalError("cannot cut {} numbers, {} per point, into {} parts", coordinates.size(), dimension, colours);
    }
    if (const auto bad = std::ranges::find_if_not(coordinates, [](double x) { return std::isfinite(x); });
        bad != coordinates.end()) {
      throw LocalError("point {} has the coordinate {}", (bad - coordinates.begin()) / dimension, *bad);
    }
  });
  std::vector<int> group_of(coordinates.size() / dimension);
  const Offset points = all_reduce(comm, std::ssize(group_of), Op::sum);
  const auto points_before = [&](Offset colour) { return even_share(points, colours, colour).begin; };

  std::vector<Range> groups{{.begin = 0, .end = colours}};
  while (std::ssize(groups) < colours) {
    std::vector<Range> halves;
    std::vector<Offset> quota;
    for (const Range group : groups) {
      const Offset middle = group.begin + group.size() / 2;
      halves.push_back({.begin = group.begin, .end = middle});
      halves.push_back({.begin = middle, .end = group.end});
      quota.push_back(points_before(middle) - points_before(group.begin));
    }
    Level level(comm, groups, group_of);
    level.measure(coordinates, dimension);
    level.split(std::move(quota));
    groups = std::move(halves);
  }
  for (int& group : group_of) {
    group = static_cast<int>(groups[group].begin);
  }
  return group_of;
}

}  // namespace partita
