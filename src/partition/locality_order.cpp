#include <partita/partition/partitioners.hpp>

#include <algorithm>

namespace partita {

std::vector<LocalId> locality_order(std::span<const Offset> offsets, std::span<const LocalId> neighbours) {
  const auto count = static_cast<LocalId>(std::max<Offset>(std::ssize(offsets) - 1, 0));
  const auto degree = [&](LocalId vertex) { return offsets[vertex + 1] - offsets[vertex]; };
  std::vector<LocalId> order;
  order.reserve(count);
  std::vector<bool> visited(count);

  const auto search_from = [&](LocalId start) {
    visited[start] = true;
    order.push_back(start);
    for (std::size_t next = order.size() - 1; next < order.size(); ++next) {
      const auto first_new = std::ssize(order);
      for (const LocalId other : neighbours.subspan(offsets[order[next]], degree(order[next]))) {
        if (other >= 0 && other < count && !visited[other]) {
          visited[other] = true;
          order.push_back(other);
        }
      }
      std::ranges::sort(order | std::views::drop(first_new), {}, degree);
    }
  };

  for (LocalId seed = 0; seed < count; ++seed) {
    if (visited[seed]) {
      continue;
    }
    // A trial search ends far from the seed, which is where a narrow ordering starts.
    const auto first = std::ssize(order);
    search_from(seed);
    const std::vector<LocalId> reached(order.begin() + first, order.end());
    order.resize(first);
    for (const LocalId vertex : reached) {
      visited[vertex] = false;
    }
    for (const LocalId vertex : reached | std::views::reverse) {
      if (!visited[vertex]) {  // With one-way edges, one search may not reach them all.
        search_from(vertex);
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace partita
