#pragma once

#include <partita/partition/partition.hpp>
#include <partita/sparse/csr_matrix.hpp>

namespace partita::detail {

/// The entries in ghost rows, on their way to the owners of those rows.
struct Shipment {
  struct Entry {
    LocalId row;
    LocalId column;
  };

  /// `pattern` has a row per local node of `rows`, and its columns are the local nodes of `old_columns`.
  /// Item `k` of the route is the `k`-th entry of its ghost rows. Collective.
  Shipment(const Partition& rows, Partition old_columns, const CsrPattern& pattern);

  /// The plan that delivers the value of item `k` to the position of the `k`-th arrival. Collective.
  StarForest delivery(std::span<const LocalId> positions) const;

  Route route;
  /// The old columns, with those of the arrivals as further ghosts.
  Partition columns;
  Buffer<Entry> arrivals;
};

}  // namespace partita::detail
