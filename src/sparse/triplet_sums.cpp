#include "triplet_layout.hpp"

#include <partita/comm/strided.hpp>
#include <partita/core/profile.hpp>

namespace partita::detail {

/// Streams the triplets, and so is the faster way on the host. Each thread owns a range of the sums.
template <class T> void TripletLayout::scatter(Values<T> given, const T* arrived, T* sums) const {
  for_each_range("partita::scatter_triplets", value_count(), [&](const Range mine) {
    std::fill(sums + mine.begin, sums + mine.end, T{});
    const auto add = [mine, first = sums + mine.begin](std::span<const LocalId> targets, const T* value,
                                                       Offset stride) {
#pragma GCC unroll 4
      for (const LocalId target : targets) {
        if (const auto place = static_cast<std::size_t>(target - mine.begin); std::cmp_less(place, mine.size()))
            [[likely]] {
          first[place] += *value;
        }
        value += stride;
      }
    };
    for (Offset first = 0; first < given_; first += batch_size) {
      if (const Range reach = reaches_[first / batch_size]; reach.begin < mine.end && reach.end > mine.begin) {
        add(targets_.span().subspan(first, std::min(batch_size, given_ - first)), given.data + first * given.stride,
            given.stride);
      }
    }
    add(targets_.span().subspan(given_), arrived, 1);
  });
}

template <class T> void TripletLayout::gather_on_device(const auto& triplet, T* sums) const {
  const Offset* const offsets = sources().offsets.device.data();
  const LocalId* const triplets = sources().triplets.device.data();
  for_each_index(
      "partita::gather_triplets", value_count(), KOKKOS_LAMBDA(Offset value) {
        T sum{};
        for (Offset k = offsets[value]; k < offsets[value + 1]; ++k) {
          sum += triplet(triplets[k]);
        }
        sums[value] = sum;
      });
}

/// Sums in an order that depends on the values alone.
template <class T> void TripletLayout::gather_reproducibly(const auto& triplet, T* sums) const {
  const auto& [offsets, triplets] = sources();
  for_each_range("partita::gather_triplets", value_count(), [&](Range values) {
    std::vector<T> terms;
    for (Offset value = values.begin; value < values.end; ++value) {
      terms.assign_range(
          std::span(triplets.host.data() + offsets.host[value], triplets.host.data() + offsets.host[value + 1]) |
          std::views::transform(triplet));
      std::ranges::sort(terms, {},
                        [](T term) { return std::bit_cast<std::array<std::uint32_t, sizeof(T) / 4>>(term); });
      sums[value] = std::ranges::fold_left(terms, T{}, std::plus{});
    }
  });
}

template <Scalar T> PartitionedSparseMatrix<T> TripletLayout::blank() const {
  return agree(structure_.rows.comm(), [&] { return PartitionedSparseMatrix<T>::blank(structure_); });
}

template <Scalar T> void TripletLayout::fill(Values<T> values, PartitionedSparseMatrix<T>& matrix) const {
  const Phase phase("triplet sums");
  const bool reproducible = matrix.comm().options().reproducible;
  HostArray<T> staged;
  if (reproducible && values.memory != Memory::host) {
    staged = pack(Strided<const T>{
        .data = values.data, .memory = values.memory, .extents = {given_, 1, 1, 1}, .strides = {values.stride}});
    values = {.data = staged.data(), .stride = 1, .memory = Memory::host};
  }

  const std::size_t leaving_count = leaving_.host.size();
  const std::size_t arriving_count = targets_.size() - given_;
  const auto buffer = allocate("triplet values", (leaving_count + arriving_count) * sizeof(T), values.memory);
  T* const leaving = reinterpret_cast<T*>(buffer.get());
  T* const arrived = leaving + leaving_count;
  const Offset given = given_;
  const auto triplet = KOKKOS_LAMBDA(Offset k) {
    return k < given ? values.data[k * values.stride] : arrived[k - given];
  };
  const LocalId* const picked = leaving_.in(values.memory);
  for_each_index(
      "partita::pack_triplets", values.memory, leaving_count,
      KOKKOS_LAMBDA(Offset k) { leaving[k] = triplet(picked[k]); });
  delivery_.value().reduce({std::span(leaving, leaving_count), values.memory, 1, nullptr},
                           {std::span(arrived, arriving_count), values.memory, 1, nullptr}, Op::replace);

  matrix.write_values([&](View<T> result) {
    overwrite_from(values.memory, result, [&](T* sums) {
      if constexpr (on_gpu) {
        if (values.memory == Memory::device) {
          return gather_on_device(triplet, sums);
        }
      }
      reproducible ? gather_reproducibly(triplet, sums) : scatter(values, arrived, sums);
    });
  });
}

template <Scalar T>
PartitionedSparseMatrix<T> from_triplets(const Partition& rows, const Partition& columns,
                                         std::span<const Triplet<T>> triplets) {
  static_assert(sizeof(Triplet<T>) % sizeof(T) == 0);
  constexpr Offset stride = sizeof(Triplet<T>) / sizeof(GlobalId);
  const Triplet<T> none{};
  const Triplet<T>& first = triplets.empty() ? none : triplets.front();
  const TripletLayout layout(rows, columns,
                             {.rows = {&first.row, stride},
                              .columns = {&first.column, stride},
                              .count = std::ssize(triplets),
                              .skips_negative = false});
  PartitionedSparseMatrix<T> matrix = layout.blank<T>();
  layout.fill<T>({.data = &first.value, .stride = sizeof(Triplet<T>) / sizeof(T), .memory = Memory::host}, matrix);
  return matrix;
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedSparseMatrix<T> TripletLayout::blank() const;                                                    \
  template void TripletLayout::fill(Values<T>, PartitionedSparseMatrix<T>&) const;                                     \
  template PartitionedSparseMatrix<T> from_triplets(const Partition&, const Partition&, std::span<const Triplet<T>>);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
