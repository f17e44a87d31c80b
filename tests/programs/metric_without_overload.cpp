#include <partita/distance/distance.hpp>
#include <partita/vector/partitioned_vector.hpp>

namespace {

struct Gap {
  template <class V> KOKKOS_FUNCTION auto term(V x, V y) const { return partita::Sums{x - y}; }
  static auto finish(auto total) { return total[0]; }
};

#ifndef OMIT_THE_OVERLOAD
auto reduce_for_distance(Gap, partita::Reduction& reduction, const auto& partial) { return reduction.sum(partial); }
#endif

[[maybe_unused]] double gap(const partita::PartitionedVector<double>& x) { return partita::distance(Gap{}, x, x); }

}  // namespace
