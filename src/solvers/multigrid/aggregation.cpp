#include "aggregation.hpp"

#include <partita/core/profile.hpp>

namespace partita::detail {
namespace {

/// Makes `row` the centre of a new aggregate, if it has strong neighbours and none of them is taken.
template <Scalar T> void try_as_centre(const Couplings<T>& couplings, LocalId row, Aggregates& aggregates) {
  const CsrPattern& pattern = couplings.pattern;
  const auto is_strong = [&](Offset k) {
    return pattern.indices.host[k] != row && couplings.is_strong(couplings.strength(row, k));
  };
  const Range entries = pattern.row(row);
  for (Offset k = entries.begin; k < entries.end; ++k) {
    if (const LocalId column = pattern.indices.host[k];
        column < pattern.rows() && aggregates.of_node[column] != absent && is_strong(k)) {
      return;
    }
  }
  for (Offset k = entries.begin; k < entries.end; ++k) {
    if (is_strong(k)) {
      aggregates.of_node[row] = aggregates.count;
      if (const LocalId column = pattern.indices.host[k]; column < pattern.rows()) {
        aggregates.of_node[column] = aggregates.count;
      }
    }
  }
  aggregates.count += aggregates.of_node[row] == absent ? 0 : 1;
}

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
  Aggregates aggregates{.of_node = Buffer<LocalId>(nodes, absent)};
  for (LocalId row = 0; row < nodes; ++row) {
    if (aggregates.of_node[row] == absent) {
      try_as_centre(couplings, row, aggregates);
    }
  }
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
