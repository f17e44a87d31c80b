// Poisson's equation on a square, with linear triangles: from each rank's cells to a solution.
#include <partita/partita.hpp>

#include <print>

using namespace partita;

int main(int argc, char** argv) {
  return run(argc, argv, [](const Communicator& world) {
    constexpr GlobalId n = 100;  // Squares along a side. Node (i, j) has the key i + (n + 1) j.
    std::vector<std::array<GlobalId, 3>> cells;
    for (GlobalId k = n * n * world.rank() / world.size(); k < n * n * (world.rank() + 1) / world.size(); ++k) {
      const GlobalId corner = k + k / n;
      cells.push_back({corner, corner + 1, corner + n + 1});
      cells.push_back({corner + n + 2, corner + n + 1, corner + 1});
    }
    const Dofs dofs = number_dofs(world, cells);

    auto [a, b] = ElementAssembler<double>(dofs).assemble([](LocalId /*cell*/, auto& ke, auto& fe) {
      ke << 1, -0.5, -0.5, -0.5, 0.5, 0, -0.5, 0, 0.5;
      fe.setConstant(1.0 / (6 * n * n));
    });

    std::vector<LocalId> walls;
    for (LocalId node = 0; node < dofs.partition().local_size(); ++node) {
      const auto [j, i] = std::div(dofs.key(node).numbers().front(), n + 1);
      if (i % n == 0 || j % n == 0) {
        walls.push_back(node);
      }
    }
    Dirichlet<double>(dofs.partition(), walls).apply(a, b);

    PartitionedVector<double> u(dofs.partition());
    const SolveResult result = cg(a, b, u, Amg(a));
    const double peak = max(u);  // Collective, so every rank calls it.
    if (world.is_root()) {
      std::println("{}; the peak is {:.4f}", to_string(result.reason), peak);
    }
  });
}
