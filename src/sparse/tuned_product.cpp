#include "tuned_product.hpp"

#include <partita/core/error.hpp>
#include <partita/core/profile.hpp>

namespace partita::detail {

template <Scalar T>
template <Scalar From>
TunedProduct<T>::TunedProduct(const CsrMatrix<From>& matrix, const IdMap& columns, Form form, double factor)
    : form_(form), block_(kernel_block<T>(matrix.block)) {
  const Phase phase("tuning");
  const CsrMatrix<From> source =
      in_blocks_of(block_, form == Form::whole_rows ? in_global_order(matrix, columns) : matrix);
  const LocalId own_columns = columns.own_nodes * matrix.block.columns / block_.columns;
  halo_ = Array<T>("halo", Offset{source.pattern.columns - own_columns} * block_.columns);
  lay_out(source.pattern, own_columns);
  refill(source, factor);
}

/// Sorts each row by global column. A row with ghosts then takes all its columns from the halo.
template <Scalar T>
template <Scalar From>
CsrMatrix<From> TunedProduct<T>::in_global_order(const CsrMatrix<From>& matrix, const IdMap& columns) {
  const CsrPattern& pattern = matrix.pattern;
  const int block_size = matrix.block.size();
  const HostArray<From> old_values = matrix.values.on_host();
  const HostArray<From> values("ordered values", old_values.size());
  const HostArray<LocalId> indices("ordered columns", pattern.size());
  std::vector<LocalId> place_in_halo(columns.own_nodes, absent);
  std::vector<LocalId> borrowed;
  LocalId column_count = pattern.columns;
  std::vector<Offset> order;
  for (LocalId row = 0; row < pattern.rows(); ++row) {
    const Range entries = pattern.row(row);
    const bool has_ghosts = pattern.seek(row, columns.own_nodes) < entries.end;
    order.assign_range(std::views::iota(entries.begin, entries.end));
    std::ranges::sort(order, {}, [&](Offset k) { return columns.global_node(pattern.indices.host[k]); });
    for (Offset to = entries.begin; const Offset from : order) {
      LocalId column = pattern.indices.host[from];
      if (has_ghosts && column < columns.own_nodes) {
        if (place_in_halo[column] == absent) {
          place_in_halo[column] = column_count++;
          borrowed.append_range(std::views::iota(column * matrix.block.columns, (column + 1) * matrix.block.columns));
        }
        column = place_in_halo[column];
      }
      indices[to] = column;
      std::copy_n(&old_values[from * block_size], block_size, &values[to++ * block_size]);
    }
  }
  borrowed_ = Array<LocalId>("borrowed columns", borrowed);
  return {.pattern = {.columns = column_count, .offsets = pattern.offsets, .indices = Mirrored(indices)},
          .block = matrix.block,
          .values = values.on_device()};
}

template <Scalar T> void TunedProduct<T>::lay_out(const CsrPattern& pattern, LocalId own_columns) {
  const std::vector<LocalId> cuts = thread_cuts(pattern);
  // Selects each row's entries in the columns from `low(row)` up to `high(row)`.
  const auto between = [&](auto low, auto high) {
    return [&pattern, low, high](LocalId row) {
      const LocalId first = low(row);
      return Range{.begin = first == 0 ? pattern.row(row).begin : pattern.seek(row, first),
                   .end = pattern.seek(row, high(row))};
    };
  };
  const auto column = [](LocalId fixed) { return [fixed](LocalId) { return fixed; }; };
  const auto part_begin = [&](LocalId row) { return *(std::ranges::upper_bound(cuts, row) - 1); };
  const auto part_end = [&](LocalId row) { return *std::ranges::upper_bound(cuts, row); };
  const Range own{.end = own_columns};

  if (form_ == Form::triangle) {
    const auto past_diagonal = [](LocalId row) { return row + 1; };
    own_.emplace_back(pattern, block_,
                      Selection{.entries = between(part_begin, past_diagonal), .columns = own, .is_triangle = true},
                      cuts);
    if (cuts.size() > 2) {
      own_.emplace_back(pattern, block_,
                        Selection{.entries = between(column(0), part_begin), .columns = own, .only_adds = true}, cuts);
      own_.emplace_back(pattern, block_,
                        Selection{.entries = between(part_end, column(own_columns)), .columns = own, .only_adds = true},
                        cuts);
    }
  } else {
    own_.emplace_back(pattern, block_, Selection{.entries = between(column(0), column(own_columns)), .columns = own},
                      cuts);
  }
  if (pattern.columns > own_columns) {
    on_halo_.emplace(pattern, block_,
                     Selection{.entries = between(column(own_columns), column(pattern.columns)),
                               .columns = {.begin = own_columns, .end = pattern.columns},
                               .only_adds = true},
                     cuts);
  }
}

template <Scalar T> template <Scalar From> void TunedProduct<T>::refill(const CsrMatrix<From>& matrix, double factor) {
  const Phase phase("tuned values");
  const CsrMatrix<From> source = in_blocks_of(block_, matrix);
  for (SlicedMatrix<T>& part : own_) {
    part.fill(source, factor);
  }
  if (on_halo_) {
    on_halo_->fill(source, factor);
  }
}

template <Scalar T> std::string TunedProduct<T>::description() const {
  const SliceLayout& layout = own_.front().layout();
  return compose("SIMD slices of {} rows, {}{}, {:.0f}% in diagonal runs", layout.height,
                 layout.is_triangle          ? "one triangle"
                 : form_ == Form::whole_rows ? "whole rows in global order"
                                             : "general",
                 block_.size() > 1 ? compose(", {}x{} blocks", block_.rows, block_.columns) : "",
                 100 * layout.share_in_runs);
}

template <Scalar T> double TunedProduct<T>::multiply_own(const Product<T>& product) const {
  double dot = 0;
  Product<T> next = product;
  for (const SlicedMatrix<T>& part : own_) {
    dot += part.multiply(next);
    next.beta = 1;
  }
  return dot;
}

template <Scalar T> double TunedProduct<T>::multiply_halo(const Product<T>& product) const {
  if (!on_halo_) {
    return 0;
  }
  if (!borrowed_.empty()) {
    T* const copies = halo_.data() + halo_.size() - borrowed_.size();
    const LocalId* const ids = borrowed_.data();
    const T* const x = product.x;
    for_each_index("partita::borrow", borrowed_.size(), KOKKOS_LAMBDA(Offset k) { copies[k] = x[ids[k]]; });
  }
  return on_halo_->multiply(
      {.alpha = product.alpha, .x = halo_.data(), .beta = 1, .y = product.y, .x_at_rows = product.x_at_rows});
}

#define PARTITA_INSTANTIATE(T) template class TunedProduct<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

#define PARTITA_INSTANTIATE_PAIR(T, From)                                                                              \
  template TunedProduct<T>::TunedProduct(const CsrMatrix<From>&, const IdMap&, Form, double);                          \
  template void TunedProduct<T>::refill(const CsrMatrix<From>&, double);
PARTITA_FOR_EACH_TUNING(PARTITA_INSTANTIATE_PAIR)

}  // namespace partita::detail
