#pragma once

#include <partita/core/types.hpp>

namespace partita {

/// One matrix entry, by global ids.
template <Scalar T> struct Triplet {
  GlobalId row;
  GlobalId column;
  T value;

  bool operator==(const Triplet&) const = default;
};

}  // namespace partita
