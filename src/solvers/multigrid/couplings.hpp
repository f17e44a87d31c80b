#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>
#include <partita/vector/transfers.hpp>

namespace partita::detail {

/// A square matrix on the host, and how strongly each of its blocks couples two nodes.
template <Scalar T> class Couplings {
public:
  /// Collective.
  Couplings(const PartitionedSparseMatrix<T>& a, double threshold)
      : pattern(a.pattern()), values(a.local().values.on_host()), size(a.block().rows),
        diagonal(a.diagonal().own_values()), threshold_(threshold * threshold),
        scales_(a.columns().nodes().local_size()) {
    for_each_on_host("partita::coupling_scales", pattern.rows(), [this](Offset node) {
      const auto magnitudes = std::span(diagonal).subspan(node * size, size) |
                              std::views::transform([](T entry) { return std::abs(entry); });
      const double largest = std::ranges::max(magnitudes);
      scales_[node] = largest > 0 ? 1 / std::sqrt(largest) : 0;
    });
    a.columns().forest().broadcast(scales_, std::span(scales_).subspan(pattern.rows()));
  }

  /// The square of the strength of the block at `position`, which lies in `row`. `Size` is `size`, or zero.
  template <int Size = 0> double strength(LocalId row, Offset position) const {
    const double scale = scales_[row] * scales_[pattern.indices.host[position]];
    const int count = Size != 0 ? Size * Size : size * size;
    double sum = 0;
    for (int k = 0; k < count; ++k) {
      const Promoted<T> entry = Promoted<T>(values[position * count + k]) * scale;
      sum += std::real(times(conjugate(entry), entry));
    }
    return sum;
  }

  bool is_strong(double strength) const { return strength > threshold_; }

  CsrPattern pattern;
  HostArray<T> values;
  int size;
  std::vector<T> diagonal;

private:
  double threshold_;
  Buffer<double> scales_;
};

}  // namespace partita::detail
