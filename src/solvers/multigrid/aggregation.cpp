#include "aggregation.hpp"

#include <partita/core/profile.hpp>

#include <numeric>

namespace partita::detail {
namespace {

/// Makes `row` the centre of the aggregate `id`, if it has strong neighbours and none of them is taken.
template <Scalar T>
bool try_as_centre(const Couplings<T>& couplings, LocalId row, LocalId id, std::span<LocalId> of_node) {
  const CsrPattern& pattern = couplings.pattern;
  const auto is_strong = [&](Offset k) {
    return pattern.indices.host[k] != row && couplings.is_strong(couplings.strength(row, k));
  };
  const Range entries = pattern.row(row);
  for (Offset k = entries.begin; k < entries.end; ++k) {
    if (const LocalId column = pattern.indices.host[k];
        column < pattern.rows() && of_node[column] != absent && is_strong(k)) {
      return false;
    }
  }
  for (Offset k = entries.begin; k < entries.end; ++k) {
    if (is_strong(k)) {
      of_node[row] = id;
      if (const LocalId column = pattern.indices.host[k]; column < pattern.rows()) {
        of_node[column] = id;
      }
    }
  }
  return of_node[row] != absent;
}

/// Each thread takes the free neighbourhoods that lie among its own nodes. Those between threads come after.
template <Scalar T> Aggregates free_neighbourhoods(const Couplings<T>& couplings) {
  const CsrPattern& pattern = couplings.pattern;
  const LocalId nodes = pattern.rows();
  const int parts = thread_count(nodes);
  Buffer<LocalId> of_node(nodes, absent);
  std::vector<LocalId> starts(parts + 1);
  std::vector<Buffer<LocalId>> deferred(parts);
  for_each_part("partita::found_aggregates", parts, [&](int part) {
    const Range mine = even_share(nodes, parts, part);
    LocalId count = 0;
    for (auto row = static_cast<LocalId>(mine.begin); row < mine.end; ++row) {
      if (of_node[row] != absent) {
        continue;
      }
      const auto columns = pattern.columns_in({.begin = pattern.row(row).begin, .end = pattern.seek(row, nodes)});
      if (!columns.empty() && (columns.front() < mine.begin || columns.back() >= mine.end)) {
        deferred[part].push_back(row);
      } else if (try_as_centre(couplings, row, count, of_node)) {
        ++count;
      }
    }
    starts[part + 1] = count;
  });
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  for_each_part("partita::number_aggregates", parts, [&](int part) {
    const Range mine = even_share(nodes, parts, part);
    for (LocalId& id : std::span(of_node).subspan(mine.begin, mine.size())) {
      id += id == absent ? 0 : starts[part];
    }
  });
  LocalId count = starts.back();
  for (const LocalId row : deferred | std::views::join) {
    count += of_node[row] == absent && try_as_centre(couplings, row, count, of_node) ? 1 : 0;
  }
  return {.count = count, .of_node = std::move(of_node)};
}

/// Only this many count, so that the search stays short in a dense row.
constexpr std::size_t most_candidates = 64;

struct Candidate {
  LocalId aggregate;
  int neighbours;
  double strength;
};

/// Of the aggregates that `row` is strongly coupled to, the one that holds most of its neighbours. Counting weak
/// ones too keeps aggregates compact where couplings cancel, as those along the edges of a cube do.
template <Scalar T>
LocalId best_to_join(const Couplings<T>& couplings, LocalId row, std::span<const LocalId> of_node,
                     std::vector<Candidate>& candidates) {
  const CsrPattern& pattern = couplings.pattern;
  candidates.clear();
  for (Offset k = pattern.row(row).begin; k < pattern.row(row).end; ++k) {
    const LocalId column = pattern.indices.host[k];
    if (column >= pattern.rows() || of_node[column] == absent) {
      continue;
    }
    const auto known = std::ranges::find(candidates, of_node[column], &Candidate::aggregate);
    if (known == candidates.end() && candidates.size() == most_candidates) {
      continue;
    }
    Candidate& candidate = known != candidates.end() ? *known : candidates.emplace_back(of_node[column], 0, 0);
    ++candidate.neighbours;
    candidate.strength = std::max(candidate.strength, couplings.strength(row, k));
  }
  std::erase_if(candidates, [&](const Candidate& candidate) { return !couplings.is_strong(candidate.strength); });
  const auto merit = [](const Candidate& candidate) {
    return candidate.strength * candidate.neighbours * candidate.neighbours;
  };
  return candidates.empty() ? absent : std::ranges::max(candidates, {}, merit).aggregate;
}

}  // namespace

template <Scalar T> Aggregates aggregate(const Couplings<T>& couplings) {
  const Phase phase("aggregation");
  const LocalId nodes = couplings.pattern.rows();
  Aggregates aggregates = free_neighbourhoods(couplings);
  const Buffer<LocalId> neighbourhoods = aggregates.of_node;
  for_each_range("partita::join_aggregates", nodes, [&](Range rows) {
    std::vector<Candidate> candidates;
    for (auto row = static_cast<LocalId>(rows.begin); row < rows.end; ++row) {
      if (neighbourhoods[row] == absent) {
        aggregates.of_node[row] = best_to_join(couplings, row, neighbourhoods, candidates);
      }
    }
  });
  return aggregates;
}

#define PARTITA_INSTANTIATE(T) template Aggregates aggregate(const Couplings<T>&);
PARTITA_FOR_EACH_DOUBLE(PARTITA_INSTANTIATE)

}  // namespace partita::detail
