#include <partita/assembly/detail/cell_plan.hpp>

#include <bit>

namespace partita::detail {

/// A GPU thread takes one cell. Host threads take long stretches of the sweep, whose rows stay in their caches.
const CellColouring& CellPlan::colouring(std::size_t stage, Memory memory) const {
  std::optional<CellColouring>& known = colourings_[stage].at(std::to_underlying(memory));
  if (known) {
    return *known;
  }
  const CellStage& all = stages[stage];
  const Offset stretches = Offset{4} * available_threads();
  const Offset chunk_size = memory != Memory::host ? 1 : (all.cells.size() + stretches - 1) / stretches;

  // Each chunk takes the first round that none of its rows is in. Past a word's worth, it takes one after all of them.
  constexpr LocalId listed_rounds = 64;
  std::vector<std::uint64_t> rounds_of(structure.rows.nodes().local_size());
  std::vector<LocalId> last_round_of(rounds_of.size(), listed_rounds - 1);
  Buffer<LocalId> rounds;
  for (const auto rows : row_nodes.host.span().subspan(all.first_row, all.cells.size() * all.rows) |
                             std::views::chunk(std::max<Offset>(chunk_size * all.rows, 1))) {
    LocalId round = std::countr_one(std::ranges::fold_left(
        rows, std::uint64_t{0}, [&](std::uint64_t taken, LocalId row) { return taken | rounds_of[row]; }));
    if (round < listed_rounds) {
      std::ranges::for_each(rows, [&](LocalId row) { rounds_of[row] |= std::uint64_t{1} << round; });
    } else {
      round = 1 + std::ranges::max(rows | std::views::transform([&](LocalId row) { return last_round_of[row]; }));
      std::ranges::for_each(rows, [&](LocalId row) { last_round_of[row] = round; });
    }
    rounds.push_back(round);
  }
  rounds.resize((all.cells.size() + chunk_size - 1) / chunk_size, 0);  // Cells without rows conflict with none.

  Jagged<LocalId> chunks = group<LocalId>(std::ranges::max(rounds) + 1, [&](const auto& emit) {
    for (LocalId chunk = 0; chunk < std::ssize(rounds); ++chunk) {
      emit(rounds[chunk], chunk);
    }
  });
  return known.emplace(chunk_size, std::move(chunks.offsets), Mirrored(HostArray<LocalId>(std::move(chunks.values))));
}

}  // namespace partita::detail
