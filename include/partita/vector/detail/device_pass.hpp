#pragma once

#include <partita/vector/detail/tally.hpp>
#include <partita/vector/entries.hpp>

namespace partita::detail {

/// The Kokkos reduction of a measure, with one more sum that counts extreme inputs.
template <class Measure, class Update, class... T> struct DevicePass {
  using Terms = decltype(terms_at<double, 1>(std::declval<Measure>(), 0, std::declval<const T*>()...));
  struct value_type {
    Terms total;
    double extremes;
  };

  Measure measure;
  Update update;
  std::tuple<std::pair<const T*, Offset>...> operands;

  KOKKOS_FUNCTION void init(value_type& result) const { result = {.total = Terms::identity(), .extremes = 0}; }

  KOKKOS_FUNCTION void join(value_type& result, const value_type& other) const {
    result.total.add(other.total);
    result.extremes += other.extremes;
  }

  KOKKOS_FUNCTION void operator()(Offset i, value_type& result) const {
    update(i);
    const auto add = [&](const auto&... operand) {
      result.total.add(terms_at<double, 1>(measure, 0, (operand.first + i * operand.second)...));
      result.extremes +=
          terms_at<double, 1>(extremes_of(measure), 0, (operand.first + i * operand.second)...).sums[0][0];
    };
    std::apply(add, operands);
  }
};

/// Runs `update` and the measure on the GPU. Gives nothing if the terms need more range than it has.
template <class Measure, class Update, class... T>
std::optional<WideTally<Measure, T...>> tally_on_device(const Measure& measure, const Update& update, Offset count,
                                                        const Entries<T>&... operands) {
  using Pass = DevicePass<Measure, Update, T...>;
  typename Pass::value_type result{};
  Kokkos::parallel_reduce("partita::measure", Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Offset>>(0, count),
                          Pass{measure, update, {{operands.data, operands.stride}...}}, result);
  const auto total = result.total.template folded<Wide>();
  return result.extremes > 0 && is_suspect(measure, total) ? std::nullopt : std::optional(total);
}

}  // namespace partita::detail
