// Two metrics of a user's own: one that a builtin op combines, and one that must be folded in order.

#include <partita/partita.hpp>

#include <print>

namespace mine {
namespace {

struct Canberra {
  template <class V> KOKKOS_FUNCTION auto term(V x, V y) const {
    return partita::Sums{where(x == y, V(0), abs(x - y) / (abs(x) + abs(y)))};
  }
  static auto finish(auto total) { return total[0]; }
};

auto reduce_for_distance(Canberra, partita::Reduction& reduction, const auto& partial) {
  return reduction.sum(partial);
}

/// The largest amount by which the running sum of `x` gets ahead of that of `y`.
struct Lead {
  struct Stretch {
    double total;
    double peak;
  };

  static Stretch identity() { return {.total = 0, .peak = 0}; }
  static Stretch term(double x, double y) { return {.total = x - y, .peak = std::max(x - y, 0.0)}; }
  static Stretch combine(Stretch a, Stretch b) {
    return {.total = a.total + b.total, .peak = std::max(a.peak, a.total + b.peak)};
  }
  static double finish(Stretch all) { return all.peak; }
};

auto reduce_for_distance(Lead lead, partita::Reduction& reduction, Lead::Stretch partial) {
  return reduction.fold(lead, partial);
}

}  // namespace
}  // namespace mine

int main(int argc, char** argv) {
  return partita::run(argc, argv, [](const partita::Communicator& world) {
    const auto ids = partita::Partition::uniform(world, 5);
    const partita::PartitionedVector<double> x(ids, KOKKOS_LAMBDA(partita::GlobalId i) { return 4 - i; });
    const partita::PartitionedVector<double> y(ids, KOKKOS_LAMBDA(partita::GlobalId i) { return i; });

    partita::Batch batch(world);
    const auto canberra = batch.add(mine::Canberra{}, x, y);
    const auto lead = batch.add(mine::Lead{}, x, y);
    batch.run();
    if (world.is_root()) {
      std::println("Canberra {}, lead {}", canberra.get(), lead.get());
    }
  });
}
