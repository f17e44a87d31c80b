#include <partita/assembly/detail/cell_plan.hpp>

#include <bit>

namespace partita::detail {
namespace {

/// The chunks of each round. A chunk takes the first round that none of its rows is in; past a word's worth of rounds,
/// one after all of them.
Jagged<LocalId> colour(const CellPlan& plan, const CellStage& stage, Offset chunk_size) {
  constexpr LocalId listed_rounds = 64;
  std::vector<std::uint64_t> rounds_of(plan.structure.rows.nodes().local_size());
  std::vector<LocalId> last_round_of(rounds_of.size(), listed_rounds - 1);
  const auto all_rows = plan.row_nodes.host.span().subspan(stage.first_row, stage.cells.size() * stage.rows);
  Buffer<LocalId> rounds;
  for (const auto rows : all_rows | std::views::chunk(std::max<Offset>(chunk_size * stage.rows, 1))) {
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
  rounds.resize((stage.cells.size() + chunk_size - 1) / chunk_size, 0);  // Cells without rows conflict with none.

  return group<LocalId>(std::ranges::max(rounds) + 1, [&](const auto& emit) {
    for (LocalId chunk = 0; chunk < std::ssize(rounds); ++chunk) {
      emit(rounds[chunk], chunk);
    }
  });
}

/// Whether the rounds keep the threads busy for nine tenths of the time.
bool keeps_busy(const Jagged<LocalId>& rounds, Offset threads) {
  Offset turns = 0;
  for (Offset round = 0; round < rounds.size(); ++round) {
    turns += (std::ssize(rounds[round]) + threads - 1) / threads;
  }
  return 10 * std::ssize(rounds.values) >= 9 * turns * threads;
}

}  // namespace

/// A GPU thread takes one cell. Host threads take long stretches of the sweep, whose rows stay in their caches, or
/// shorter ones if those touch each other too much.
const CellColouring& CellPlan::colouring(std::size_t stage, Memory memory) const {
  std::optional<CellColouring>& known = colourings_[stage].at(std::to_underlying(memory));
  if (known) {
    return *known;
  }
  constexpr Offset short_stretch = 2048;
  const Offset threads = available_threads();
  Offset chunk_size = memory != Memory::host ? 1 : (stages[stage].cells.size() + 4 * threads - 1) / (4 * threads);
  Jagged<LocalId> rounds = colour(*this, stages[stage], chunk_size);
  if (chunk_size > short_stretch && !keeps_busy(rounds, threads)) {
    chunk_size = std::max(chunk_size / 64, short_stretch);
    rounds = colour(*this, stages[stage], chunk_size);
  }
  return known.emplace(chunk_size, std::move(rounds.offsets), Mirrored(HostArray<LocalId>(std::move(rounds.values))));
}

}  // namespace partita::detail
