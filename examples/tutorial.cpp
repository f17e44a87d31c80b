// The program of docs/tutorial.md.
#include <partita/partita.hpp>

#include <print>

using namespace partita;

int main(int argc, char** argv) {
  return run(argc, argv, [](const Communicator& world) {
    const Partition ids = Partition::uniform(world, 10);
    const PartitionedVector<double> x(ids, KOKKOS_LAMBDA(GlobalId id) { return 1.0 + id; });
    const double total = sum(x);

    PartitionedVector<double> y(ids.with_ghosts(std::array{GlobalId{9}}));
    copy(x, y);
    y.consistent();
    const double last = y.local_values().back();

    constexpr GlobalId n = 1000;
    std::vector<std::array<GlobalId, 2>> cells;
    for (auto [cell, end] = even_share(n, world.size(), world.rank()); cell < end; ++cell) {
      cells.push_back({cell, cell + 1});
    }
    const Dofs dofs = number_dofs(world, cells);

    constexpr double h = 1.0 / n;
    ElementAssembler<double> assembler(dofs);
    auto [a, b] = assembler.assemble([&](LocalId /*cell*/, auto& ke, auto& fe) {
      ke << 1 / h, -1 / h, -1 / h, 1 / h;
      fe << h, h;
    });

    std::vector<LocalId> fixed;
    std::vector<double> values;
    for (const GlobalId key : {GlobalId{0}, n}) {
      if (const LocalId node = dofs.find(key); node != absent) {
        fixed.push_back(node);
        values.push_back(key == 0 ? 0 : 1);
      }
    }
    Dirichlet<double>(dofs.partition(), fixed, values).apply(a, b);

    PartitionedVector<double> u(dofs.partition());
    const SolveResult result = cg(a, b, u, Amg(a), {.relative_tolerance = 1e-12});

    std::vector<double> exact;
    for (LocalId node = 0; node < dofs.partition().own_size(); ++node) {
      const double s = h * static_cast<double>(dofs.key(node).numbers().front());
      exact.push_back(2 * s - s * s);
    }
    const double error = distance(Chebyshev{}, u, PartitionedVector<double>(dofs.partition(), exact));

    if (world.is_root()) {
      std::println("sum {}, last {}; {}, largest error {:.1e}", total, last, to_string(result.reason), error);
    }
  });
}
