#include "triplet_layout.hpp"

#include <partita/core/profile.hpp>

#include <algorithm>
#include <numeric>

namespace partita::detail {
namespace {

GlobalId node_of(GlobalId id, int block_size) { return block_size == 1 ? id : id / block_size; }

Buffer<LocalId> first_ids(std::size_t count) {
  Buffer<LocalId> ids(count);
  std::ranges::iota(ids, 0);
  return ids;
}

/// Sums each value's triplets.
template <Scalar T> struct Summation {
  const LocalId* starts;
  const LocalId* sources;
  const Real<T>* given;
  Offset stride;
  Offset given_count;
  const T* arrived;

  KOKKOS_FUNCTION T triplet(Offset k) const {
    return k < given_count ? *reinterpret_cast<const T*>(given + k * stride) : arrived[k - given_count];
  }

  KOKKOS_FUNCTION T in_order_of_arrival(Offset value) const {
    T sum{};
    for (LocalId k = starts[value]; k < starts[value + 1]; ++k) {
      sum += triplet(sources[k]);
    }
    return sum;
  }

  /// An order that depends on the values alone, for reproducible mode.
  T in_order_of_bits(Offset value, std::vector<T>& terms) const {
    terms.assign_range(std::span(sources + starts[value], sources + starts[value + 1]) |
                       std::views::transform([&](LocalId k) { return triplet(k); }));
    std::ranges::sort(terms, {}, [](T term) { return std::bit_cast<std::array<std::uint32_t, sizeof(T) / 4>>(term); });
    return std::ranges::fold_left(terms, T{}, std::plus{});
  }
};

}  // namespace

TripletLayout::TripletLayout(Partition rows, Partition columns, const Ids& ids)
    : rows_(std::move(rows)), columns_(std::move(columns)), given_(ids.count) {
  const Phase phase("triplet set-up");
  const Buffer<Place> arrived = send_to_owners(ids);
  agree(rows_.comm(), [&] { compress(ids, arrived); });
}

/// Also finds the ghost columns.
Buffer<TripletLayout::Place> TripletLayout::send_to_owners(const Ids& ids) {
  const IdMap row_ids = rows_.map(Memory::host);
  const IdMap column_ids = columns_.map(Memory::host);
  const Range all_rows{.end = rows_.global_size()};
  const Range all_columns{.end = columns_.global_size()};
  Buffer<LocalId> leaving;
  Buffer<GlobalId> leaving_rows;
  Buffer<GlobalId> ghosts;
  const auto note_column = [&](GlobalId column) {
    if (const GlobalId node = node_of(column, column_ids.block_size); column_ids.own_node(node) == absent) {
      ghosts.push_back(node);
    }
  };
  agree(rows_.comm(), [&] {
    for (LocalId k = 0, count = narrow<LocalId>(ids.count, "the number of one rank's triplets"); k < count; ++k) {
      const GlobalId row = ids.rows[k];
      const GlobalId column = ids.columns[k];
      if (!all_rows.contains(row) || !all_columns.contains(column)) {
        if (!ids.skips_negative || std::min(row, column) >= 0) {
          throw LocalError("entry ({}, {}) is outside the {} by {} matrix", row, column, all_rows.end, all_columns.end);
        }
      } else if (const GlobalId node = node_of(row, row_ids.block_size); row_ids.own_node(node) == absent) {
        leaving.push_back(k);
        leaving_rows.push_back(node);
      } else {
        note_column(column);
      }
    }
  });
  const Route route(rows_.comm(), rows_.find_owners(leaving_rows));
  Buffer<Place> arrived = route.send([&](Offset k) { return Place{ids.rows[leaving[k]], ids.columns[leaving[k]]}; });
  std::ranges::for_each(arrived | std::views::values, note_column);
  sort_and_deduplicate(ghosts);
  columns_ = columns_.with_ghosts(ghosts);
  leaving_ = Mirrored(HostArray<LocalId>("leaving triplets", leaving));
  arriving_ = std::ssize(arrived);
  delivery_.emplace(route, first_ids(arrived.size()), first_ids(leaving.size()));
  return arrived;
}

void TripletLayout::compress(const Ids& ids, std::span<const Place> arrived) {
  const IdMap row_ids = rows_.map(Memory::host);
  const IdMap column_ids = columns_.map(Memory::host);
  const BlockShape block{.rows = row_ids.block_size, .columns = column_ids.block_size};
  const auto count = narrow<LocalId>(ids.count + std::ssize(arrived), "the number of one rank's triplets");
  const auto place_of = [&](Offset k) {
    return k < ids.count ? Place{ids.rows[k], ids.columns[k]} : arrived[k - ids.count];
  };
  const auto for_each_own = [&](const auto& visit) {
    for (LocalId k = 0; k < count; ++k) {
      const auto [row, column] = place_of(k);
      if (const LocalId own = std::min(row, column) < 0 ? absent : row_ids.own_node(node_of(row, block.rows));
          own != absent) {
        visit(own, k);
      }
    }
  };
  const HostArray<LocalId> sources("triplet sources", count);
  Buffer<LocalId> ends(Offset{row_ids.own_nodes} + 1, 0);
  for_each_own([&](LocalId row, LocalId) { ++ends[row + 1]; });
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin());
  for_each_own([&](LocalId row, LocalId k) { sources[ends[row]++] = k; });

  // Within each row, a counting sort over its distinct columns.
  const LocalId column_count = columns_.nodes().local_size();
  const HostArray<Offset> offsets("row offsets", ends.size(), 0);
  const HostArray<LocalId> indices("columns", count);
  const HostArray<LocalId> starts("triplet starts",
                                  std::min<Offset>(count, Offset{row_ids.own_nodes} * column_count) * block.size() + 1);
  starts[0] = 0;
  Buffer<LocalId> place_of_column(column_count, absent);
  struct Item {
    LocalId source;
    LocalId column;
    int within;
  };
  Buffer<Item> items;
  for (LocalId row = 0, first = 0; row < row_ids.own_nodes; first = ends[row++]) {
    const auto row_begin = static_cast<LocalId>(offsets[row]);
    LocalId row_end = row_begin;
    items.resize(ends[row] - first);
    for (LocalId k = first; Item& item : items) {
      const auto [i, j] = place_of(sources[k]);
      item = {.source = sources[k++],
              .column = column_ids.local_node(node_of(j, block.columns)),
              .within = block.size() == 1 ? 0 : static_cast<int>(i % block.rows * block.columns + j % block.columns)};
      indices[row_end] = item.column;
      row_end += std::exchange(place_of_column[item.column], row_begin) < row_begin ? 1 : 0;
    }
    sort_columns({indices.data() + row_begin, indices.data() + row_end});
    for (LocalId place = row_begin; place < row_end; ++place) {
      place_of_column[indices[place]] = place;
    }
    offsets[row + 1] = row_end;
    const auto next_of = [&](const Item& item) -> LocalId& {
      return starts[Offset{place_of_column[item.column]} * block.size() + item.within + 1];
    };
    const std::span<LocalId> next(starts.data() + Offset{row_begin} * block.size() + 1,
                                  Offset{row_end - row_begin} * block.size());
    std::ranges::fill(next, 0);
    for (const Item& item : items) {
      ++next_of(item);
    }
    std::exclusive_scan(next.begin(), next.end(), next.begin(), first);
    for (const Item& item : items) {
      sources[next_of(item)++] = item.source;
    }
  }
  const Offset blocks = offsets[row_ids.own_nodes];
  pattern_ = {.columns = column_count, .offsets = Mirrored(offsets), .indices = Mirrored(indices.first(blocks))};
  starts_ = Mirrored(starts.first(blocks * block.size() + 1));
  sources_ = Mirrored(sources.first(ends.back()));
}

template <Scalar T> PartitionedSparseMatrix<T> TripletLayout::blank() const {
  return agree(rows_.comm(), [&] { return PartitionedSparseMatrix<T>::blank(rows_, columns_, pattern_); });
}

template <Scalar T>
void TripletLayout::fill(const Real<T>* values, Offset stride, PartitionedSparseMatrix<T>& matrix) const {
  const Phase phase("triplet sums");
  const Array<T> leaving("leaving values", leaving_.host.size());
  const Array<T> arrived("arrived values", arriving_);
  Summation<T> sums{.starts = starts_.device.data(),
                    .sources = sources_.device.data(),
                    .given = values,
                    .stride = stride,
                    .given_count = given_,
                    .arrived = arrived.data()};
  const LocalId* const picked = leaving_.device.data();
  T* const packed = leaving.data();
  for_each_index(
      "partita::pack_triplets", leaving.size(), KOKKOS_LAMBDA(Offset k) { packed[k] = sums.triplet(picked[k]); });
  delivery_.value().reduce(leaving, arrived, Op::replace);
  matrix.write_values([&](View<T> result) {
    if (!rows_.comm().options().reproducible) {
      for_each_index(
          "partita::sum_triplets", result.size(), KOKKOS_LAMBDA(Offset k) { result[k] = sums.in_order_of_arrival(k); });
      return;
    }
    const Array<T> staged("triplet values", given_ + arriving_);
    T* const each = staged.data();
    for_each_index("partita::stage_triplets", staged.size(), KOKKOS_LAMBDA(Offset k) { each[k] = sums.triplet(k); });
    const HostArray<T> on_host = staged.on_host();
    sums = {.starts = starts_.host.data(),
            .sources = sources_.host.data(),
            .given = nullptr,
            .stride = 0,
            .given_count = 0,
            .arrived = on_host.data()};
    Buffer<T> totals(result.size());
    std::vector<T> terms;
    for (Offset k = 0; k < std::ssize(totals); ++k) {
      totals[k] = sums.in_order_of_bits(k, terms);
    }
    copy_bytes(result.data(), Memory::device, totals.data(), Memory::host, totals.size() * sizeof(T));
  });
}

template <Scalar T>
PartitionedSparseMatrix<T> from_triplets(const Partition& rows, const Partition& columns,
                                         std::span<const Triplet<T>> triplets) {
  const auto* const ids = reinterpret_cast<const GlobalId*>(triplets.data());
  constexpr Offset stride = sizeof(Triplet<T>) / sizeof(GlobalId);
  const Offset step = triplets.empty() ? 0 : 1;
  const TripletLayout layout(
      rows, columns,
      {.rows = {ids, stride}, .columns = {ids + step, stride}, .count = std::ssize(triplets), .skips_negative = false});
  const Array<Triplet<T>> on_device = on_gpu ? Array<Triplet<T>>("triplets", triplets) : Array<Triplet<T>>();
  const auto* const values = reinterpret_cast<const GlobalId*>(on_gpu ? on_device.data() : triplets.data()) + 2 * step;
  PartitionedSparseMatrix<T> matrix = layout.blank<T>();
  layout.fill(reinterpret_cast<const Real<T>*>(values), sizeof(Triplet<T>) / sizeof(Real<T>), matrix);
  return matrix;
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedSparseMatrix<T> TripletLayout::blank() const;                                                    \
  template void TripletLayout::fill(const Real<T>*, Offset, PartitionedSparseMatrix<T>&) const;                        \
  template PartitionedSparseMatrix<T> from_triplets(const Partition&, const Partition&, std::span<const Triplet<T>>);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
