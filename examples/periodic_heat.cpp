// An existing MPI code that keeps its own start-up, sub-communicator and padded arrays, and borrows
// Partita for its halo exchange and its error. It solves the periodic heat equation on a square.

#include <partita/partita.hpp>

#include <mdspan>
#include <numbers>
#include <print>

namespace {

constexpr int points = 64;
constexpr int steps = 200;
constexpr double spacing = 2 * std::numbers::pi / points;
constexpr double courant = 0.2;

double exact(partita::GlobalId i, partita::GlobalId j, int step) {
  const double time = step * courant * spacing * spacing;
  return std::exp(-2 * time) * std::sin(static_cast<double>(i) * spacing) * std::cos(static_cast<double>(j) * spacing);
}

void simulate(MPI_Comm team) {
  const partita::Communicator comm(team);
  const partita::Grid grid(comm, {points, points}, {.ghost_layers = {1, 1}, .periodic = {true, true}});
  const partita::StarForest halo = grid.halo();
  const partita::Range across = grid.padded_box()[0];
  const partita::Range up = grid.padded_box()[1];
  const auto padded = [&](std::vector<double>& values) { return std::mdspan(values.data(), up.size(), across.size()); };
  const auto for_each_own_point = [&](const auto& visit) {
    for (partita::Offset j = 1; j < up.size() - 1; ++j) {
      for (partita::Offset i = 1; i < across.size() - 1; ++i) {
        visit(i, j);
      }
    }
  };

  std::vector<double> now(across.size() * up.size());
  std::vector<double> next(now.size());
  for_each_own_point([&](auto i, auto j) { padded(now)[j, i] = exact(across.begin + i, up.begin + j, 0); });
  for (int step = 0; step < steps; ++step) {
    const auto advance = [&, u = padded(now)](bool on_rim) {
      for_each_own_point([&](auto i, auto j) {
        if (on_rim == (i == 1 || j == 1 || i == across.size() - 2 || j == up.size() - 2)) {
          padded(next)[j, i] =
              u[j, i] + courant * (u[j, i - 1] + u[j, i + 1] + u[j - 1, i] + u[j + 1, i] - 4 * u[j, i]);
        }
      });
    };
    partita::Pending exchange = halo.begin_broadcast(now, now);
    advance(false);
    exchange.wait();
    advance(true);
    std::swap(now, next);
  }

  // The padding is the same in both arrays, so they can be measured whole.
  std::vector<double> closed_form = now;
  for_each_own_point([&](auto i, auto j) { padded(closed_form)[j, i] = exact(across.begin + i, up.begin + j, steps); });
  const double error =
      partita::distance(partita::Chebyshev{}, partita::own_entries(comm, now), partita::own_entries(comm, closed_form));
  if (comm.is_root()) {
    std::println("largest error {:.4e} on {} ranks", error, comm.size());
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool simulates = rank != 1;  // Rank 1 has other duties.
  MPI_Comm team = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, simulates ? 0 : 1, rank, &team);
  if (simulates) {
    simulate(team);
  }
  MPI_Comm_free(&team);
  MPI_Finalize();
}
