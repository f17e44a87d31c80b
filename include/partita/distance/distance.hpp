#pragma once

#include <partita/vector/batch.hpp>

namespace partita {

/// The distance between the own entries of `x` and `y`, the same on every rank. It is NaN outside the
/// metric's domain, and if an entry is, except in the metrics that count. Own ids that differ are an `Error`.
/// Collective.
///
/// A metric is a measure of two vectors, as <partita/vector/measure.hpp> describes, so `Batch::add` takes it too.
template <class Metric> double distance(const Metric& metric, const Measurable auto& x, const Measurable auto& y) {
  return static_cast<double>(measure(metric, x, y));
}

}  // namespace partita
