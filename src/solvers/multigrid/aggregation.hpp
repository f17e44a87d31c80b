#pragma once

#include "couplings.hpp"

namespace partita::detail {

/// Groups of one rank's own nodes.
struct Aggregates {
  LocalId count = 0;
  /// Each node's aggregate. A node without strong couplings has none: smoothing alone takes care of it.
  Buffer<LocalId> of_node;
};

/// Takes each free neighbourhood of strong couplings as an aggregate, and lets the other nodes join those.
template <Scalar T> Aggregates aggregate(const Couplings<T>& couplings);

}  // namespace partita::detail
