#pragma once

#include <partita/vector/detail/block_kernels.hpp>
#include <partita/vector/detail/device_pass.hpp>

// One rank's pass over its entries: the loop, threads and GPU that every measure shares.

namespace partita::detail {

struct NoUpdate {
  KOKKOS_FUNCTION void operator()(Offset /*i*/) const {}
};

/// An operand that the host can read: copied there if it is on a GPU.
template <Scalar T> struct HostOperand {
  explicit HostOperand(const Entries<T>& entries) : data(entries.data), stride(entries.stride) {
    if (entries.memory != Memory::host) {
      copy = pack(Strided<const T>{
          .data = data, .memory = entries.memory, .extents = {entries.size, 1, 1, 1}, .strides = {stride}});
      data = copy.data();
      stride = 1;
    }
  }

  const T* data;
  Offset stride;
  HostArray<T> copy;
};

/// A block of an operand's entries, made contiguous, and padded with zeros to `exact_block`.
template <Scalar T> struct StagedBlock {
  [[gnu::noinline]] StagedBlock(const HostOperand<T>& operand, Range block) {
    for (Offset i = 0; i < block.size(); ++i) {
      values[i] = operand.data[(block.begin + i) * operand.stride];
    }
  }

  std::array<T, exact_block> values{};
};

template <class Total> struct RunningTotal {
  Total total = Total::identity();
  std::vector<ExactSum> exact{};
};

/// Blocks stay in the cache between `update` and the measure, and keep rounding errors small.
template <class Measure, class Update, class... T>
auto tally_range(const Measure& measure, const Update& shared_update, bool exactly, Range range,
                 const HostOperand<T>&... operands) {
  using Total = WideTally<Measure, T...>;
  RunningTotal<Total> running;
  running.exact.resize(exactly ? Total::sum_count : 0);
  const Update update = shared_update;
  const bool is_strided = ((operands.stride != 1) || ...);
  const Offset step = exactly || is_strided ? exact_block : std::same_as<Update, NoUpdate> ? 8192 : 512;
  const auto add = [&](Offset count, const T*... data) {
    if (exactly) {
      add_block_exactly(std::span(running.exact), running.total, measure, count, data...);
    } else {
      add_block(running.total, measure, count, data...);
    }
  };
  for (Offset begin = range.begin; begin < range.end; begin += step) {
    const Range block{.begin = begin, .end = std::min(begin + step, range.end)};
    for (Offset i = block.begin; i < block.end; ++i) {
      update(i);
    }
    if (is_strided || (exactly && block.size() < exact_block)) {
      add(block.size(), StagedBlock<T>(operands, block).values.data()...);
    } else {
      add(block.size(), (operands.data + begin)...);
    }
  }
  return running;
}

template <class Measure, class Update, class... T>
auto tally_on_host(const Measure& measure, const Update& update, bool exactly, Offset count,
                   const HostOperand<T>&... operands) {
  const int parts = thread_count(count);
  RunningTotal<WideTally<Measure, T...>> result;
  std::vector<decltype(result)> others(parts - 1);
  for_each_part("partita::measure", parts, [&](int part) {
    (part == 0 ? result : others[part - 1]) =
        tally_range(measure, update, exactly, even_share(count, parts, part), operands...);
  });
  for (const auto& other : others) {
    result.total.add(other.total);
    for (std::size_t k = 0; k < other.exact.size(); ++k) {
      result.exact[k].add(other.exact[k]);
    }
  }
  return result;
}

template <class Measure, class Update, class... T>
RunningTotal<WideTally<Measure, T...>> tally_anywhere(const Measure& measure, const Update& update, bool exactly,
                                                      Offset count, const Entries<T>&... operands) {
  if constexpr (on_gpu) {
    if (exactly || ((operands.memory == Memory::host) || ...)) {
      if constexpr (!std::same_as<Update, NoUpdate>) {
        for_each_index("partita::update", count, update);
      }
    } else if (const auto total = tally_on_device(measure, update, count, operands...)) {
      return {.total = *total};
    }
    return tally_on_host(measure, NoUpdate{}, exactly, count, HostOperand(operands)...);
  } else {
    return tally_on_host(measure, update, exactly, count, HostOperand(operands)...);
  }
}

/// A measure whose terms no builtin op can combine.
template <class Measure>
concept Folding = requires(const Measure& measure) { measure.combine(measure.identity(), measure.identity()); };

/// This rank's partial result for the first `count` entries. `update(i)` may write entry `i` just
/// before it is read.
template <class Measure, class Update, class... T>
auto local_pass(const Measure& measure, const Update& update, bool exactly, Offset count,
                const Entries<T>&... operands) {
  auto running = tally_anywhere(measure, update, exactly, count, operands...);
  using Total = WideTally<Measure, T...>;
  LocalSums<Total::sum_count> sums{.exact = std::move(running.exact)};
  LocalMaxima<Total::max_count> maxima;
  unrolled<Total::sum_count>([&](std::size_t k) { sums.rounded[k] = running.total.sums[k][0]; });
  unrolled<Total::max_count>([&](std::size_t k) { maxima.values[k] = running.total.maxima[k][0]; });
  if constexpr (Total::max_count == 0) {
    return sums;
  } else if constexpr (Total::sum_count == 0) {
    return maxima;
  } else {
    return SumsAndMaxima{std::move(sums), maxima};
  }
}

/// Folds the entries in order, on the host.
template <Folding Measure, class... T>
auto local_pass(const Measure& measure, NoUpdate /*update*/, bool /*exactly*/, Offset count,
                const Entries<T>&... operands) {
  return [&](const HostOperand<T>&... host) {
    auto state = measure.identity();
    for (Offset i = 0; i < count; ++i) {
      state = measure.combine(state, measure.term(Promoted<T>(host.data[i * host.stride])...));
    }
    return state;
  }(HostOperand(operands)...);
}

}  // namespace partita::detail
