#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>
#include <partita/vector/batch.hpp>

#include <string>

namespace partita {

/// What a metric is evaluated on. `weights` and `matrix` are for the metrics that take them.
template <Scalar T> struct MetricOperands {
  const PartitionedVector<T>* x;
  const PartitionedVector<T>* y;
  const PartitionedVector<Real<T>>* weights = nullptr;
  const PartitionedSparseMatrix<T>* matrix = nullptr;
};

/// A built-in metric chosen at run time, for data in double precision.
class NamedMetric {
public:
  /// `text` is `NAME` or `NAME:PARAMETER`, in any letter case, such as `Minkowski:2.5`. An unknown name is
  /// an `Error` that lists the known ones.
  explicit NamedMetric(std::string_view text);

  static std::vector<std::string_view> names();

  std::string_view name() const;
  bool takes_weights() const;
  bool takes_matrix() const;

  /// As `Batch::add`. Missing operands, and complex ones for a real metric, are an `Error`. Collective.
  Deferred<double> add_to(Batch& batch, const MetricOperands<double>& operands) const;
  Deferred<double> add_to(Batch& batch, const MetricOperands<std::complex<double>>& operands) const;

private:
  std::size_t index_;
  double parameter_ = 0;
};

}  // namespace partita
