#include <partita/sparse/transpose.hpp>

#include "shipment.hpp"

#include <partita/core/profile.hpp>

#include <numeric>

namespace partita {

Transposition::Transposition(MatrixStructure original)
    : original_(std::move(original)), result_{.rows = original_.columns, .columns = original_.rows} {
  const Phase phase("transpose set-up");
  const Partition& rows = original_.rows;
  const CsrPattern& pattern = original_.pattern;
  const TransposedPattern local = agree(rows.comm(), [&] { return TransposedPattern(pattern); });
  const detail::Shipment shipment(result_.rows, rows.without_ghosts(), local.pattern);
  result_.columns = shipment.columns;
  const LocalId own_rows = result_.rows.nodes().own_size();
  const Offset staying = local.pattern.offsets.host[own_rows];
  leaving_ = Mirrored(HostArray<LocalId>("leaving blocks", local.sources.host.span().subspan(staying)));

  // Arrivals are merged into their rows. Until they are delivered, their places hold any block.
  const auto& arrivals = shipment.arrivals;
  Buffer<LocalId> order(arrivals.size());
  std::ranges::iota(order, 0);
  const auto key = [&](LocalId k) { return std::pair(arrivals[k].row, arrivals[k].column); };
  std::ranges::sort(order, {}, key);
  const HostArray<Offset> offsets("row offsets", Offset{own_rows} + 1, 0);
  const HostArray<LocalId> indices("columns", staying + std::ssize(arrivals));
  const HostArray<LocalId> sources("transposed positions", indices.size());
  Buffer<LocalId> places(arrivals.size());
  for_each_range("partita::merge_arrivals", own_rows, [&](Range some) {
    auto arrival = std::ranges::lower_bound(order, some.begin, {}, [&](LocalId k) { return arrivals[k].row; });
    auto place = static_cast<LocalId>(local.pattern.offsets.host[some.begin] + (arrival - order.begin()));
    for (auto row = static_cast<LocalId>(some.begin); row < some.end; offsets[++row] = place) {
      Range mine = local.pattern.row(row);
      const auto take_mine_until = [&](Offset end) {
        for (; mine.begin < end; ++mine.begin, ++place) {
          indices[place] = local.pattern.indices.host[mine.begin];
          sources[place] = local.sources.host[mine.begin];
        }
      };
      for (; arrival != order.end() && arrivals[*arrival].row == row; ++arrival, ++place) {
        take_mine_until(local.pattern.seek(row, arrivals[*arrival].column));
        indices[place] = arrivals[*arrival].column;
        sources[place] = 0;
        places[*arrival] = place;
      }
      take_mine_until(mine.end);
    }
  });
  result_.pattern = {
      .columns = result_.columns.nodes().local_size(), .offsets = Mirrored(offsets), .indices = Mirrored(indices)};
  sources_ = Mirrored(sources.first(pattern.size() == 0 ? 0 : sources.size()));
  delivery_ = shipment.delivery(places);
}

template <Scalar T>
void Transposition::update(const PartitionedSparseMatrix<T>& a, PartitionedSparseMatrix<T>& result) const {
  const Phase phase("transpose");
  const int width = a.block().size();
  if (a.structure() != original_ || result.structure() != result_ || &a == &result) {
    throw LocalError("this transposition was planned for matrices of another pattern");
  }
  const Array<T> leaving("leaving blocks", leaving_.host.size() * width);
  gather_transposed(a.values().data(), a.block(), leaving_.device.span(), leaving.data());
  result.write_values([&](View<T> values) {
    gather_transposed(a.values().data(), a.block(), sources_.device.span(), values.data());
    delivery_.value().reduce({leaving, width}, {values, width}, Op::replace);
  });
}

template <Scalar T> PartitionedSparseMatrix<T> Transposition::operator()(const PartitionedSparseMatrix<T>& a) const {
  auto result = PartitionedSparseMatrix<T>::blank(result_);
  update(a, result);
  return result;
}

template <Scalar T> void conjugate_entries(PartitionedSparseMatrix<T>& a) {
  if constexpr (is_complex<T>) {
    a.write_values([](View<T> values) {
      for_each_index(
          "partita::conjugate", values.size(), KOKKOS_LAMBDA(Offset k) { values[k] = conjugate(values[k]); });
    });
  }
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template void Transposition::update(const PartitionedSparseMatrix<T>&, PartitionedSparseMatrix<T>&) const;           \
  template PartitionedSparseMatrix<T> Transposition::operator()(const PartitionedSparseMatrix<T>&) const;              \
  template void conjugate_entries(PartitionedSparseMatrix<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
