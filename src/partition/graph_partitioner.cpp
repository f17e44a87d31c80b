#include <partita/partition/partitioners.hpp>

#include <partita/config.hpp>
#include <partita/core/profile.hpp>
#include <partita/partition/redistribution.hpp>

#if PARTITA_HAS_METIS
#include <metis.h>
#endif

namespace partita {
namespace {

#if PARTITA_HAS_METIS
std::vector<int> call_metis(const Jagged<GlobalId>& edges, idx_t parts) {
  auto vertices = narrow<idx_t>(edges.size(), "the number of vertices for METIS");
  if (parts == 1 || vertices <= parts) {  // METIS mishandles both.
    return {std::from_range, std::views::iota(0, vertices) | std::views::transform([&](int v) { return v % parts; })};
  }
  // METIS wants each edge once in both directions, and no loops.
  Jagged<idx_t> both_ways = group<idx_t>(vertices, [&](const auto& emit) {
    for (idx_t from = 0; from < vertices; ++from) {
      for (const GlobalId to : edges[from] | std::views::filter([&](GlobalId other) { return other != from; })) {
        emit(from, static_cast<idx_t>(to));
        emit(to, from);
      }
    }
  });
  Buffer<idx_t> offsets{0};
  Buffer<idx_t> neighbours;
  for (idx_t vertex = 0; vertex < vertices; ++vertex) {
    std::ranges::sort(both_ways[vertex]);
    std::ranges::unique_copy(both_ways[vertex], std::back_inserter(neighbours));
    offsets.push_back(narrow<idx_t>(neighbours.size(), "the number of edges for METIS"));
  }
  idx_t constraints = 1;
  idx_t cut = 0;
  Buffer<idx_t> colours(vertices);
  if (const int status = METIS_PartGraphKway(&vertices, &constraints, offsets.data(), neighbours.data(), nullptr,
                                             nullptr, nullptr, &parts, nullptr, nullptr, nullptr, &cut, colours.data());
      status != METIS_OK) {
    throw LocalError("METIS failed with status {}", status);
  }
  return {std::from_range, colours};
}
#else
std::vector<int> call_metis(const Jagged<GlobalId>& /*edges*/, int /*parts*/) {
  throw LocalError("this build of Partita has no METIS; use bisect_coordinates, or install METIS and rebuild");
}
#endif

}  // namespace

std::vector<int> partition_graph(const Partition& partition, const Jagged<GlobalId>& edges, std::optional<int> parts) {
  const Phase phase("graph partitioning");
  const Communicator& comm = partition.comm();
  const Partition nodes = partition.nodes();
  const int count = parts.value_or(comm.size());
  require_same(comm, count, "the number of parts");
  agree(comm, [&] {
    if (count < 1 || edges.size() != nodes.own_size()) {
      throw LocalError("cannot cut {} own nodes with {} lists of edges into {} parts", nodes.own_size(), edges.size(),
                       count);
    }
    for (const GlobalId node : edges.values) {
      if (node < 0 || node >= nodes.global_size()) {
        throw LocalError("an edge leads to node {}; the nodes run from 0 to {}", node, nodes.global_size() - 1);
      }
    }
  });
  const Redistribution to_root(nodes, Partition::on_one_rank(comm, nodes.global_size()));
  const Jagged<GlobalId> graph = to_root.forest().broadcast_jagged(edges, to_root.to().own_size());
  const std::vector<int> all_colours = agree(comm, [&] { return call_metis(graph, count); });
  std::vector<int> colours(nodes.own_size());
  to_root.forest().reduce(all_colours, colours, Op::replace);
  return colours;
}

}  // namespace partita
