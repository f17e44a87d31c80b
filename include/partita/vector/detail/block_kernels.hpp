#pragma once

#include <partita/vector/detail/tally.hpp>

#include <algorithm>

// The host kernels that measure one block of contiguous entries.
//
// Terms are computed in double. Where a result is suspect and the inputs are extreme, the same formula
// runs again in `Wide`. That keeps every measure from overflowing, with no further message.

namespace partita::detail {

/// Asks for the entries that a loop will reach a few hundred iterations from now. On narrow packs, the extra
/// instructions cost more than that saves.
template <class T> [[gnu::always_inline]] inline void prefetch_ahead([[maybe_unused]] const T* data) {
  if constexpr (simd_width<double> * std::max(sizeof(T), sizeof(double)) >= 64) {
    __builtin_prefetch(reinterpret_cast<const char*>(data) + 2048);
  }
}

template <class Measure, class... T>
[[gnu::noinline, gnu::flatten]] auto tally_in_double(const Measure& shared, Offset count, const T*... data) {
  constexpr int width = simd_width<double>;
  const Measure measure = shared;
  using Packs = decltype(terms_at<double, width>(measure, 0, data...));
  // Independent chains hide the latency of an addition.
  constexpr std::size_t chains = Packs::sum_count + Packs::max_count <= 2 ? 4 : 1;
  constexpr auto step = static_cast<Offset>(chains * width);

  std::array<Packs, chains> totals;
  unrolled<chains>([&](std::size_t chain) { totals[chain] = Packs::identity(); });
  Offset i = 0;
  for (; i + step <= count; i += step) {
#pragma GCC unroll 4
    for (std::size_t chain = 0; chain < chains; ++chain) {
      const Offset at = i + static_cast<Offset>(chain) * width;
      (prefetch_ahead(data + at), ...);
      totals[chain].add(terms_at<double, width>(measure, at, data...));
    }
  }
  unrolled<chains - 1>([&](std::size_t chain) { totals[0].add(totals[chain + 1]); });
  auto total = totals[0].template folded<double>();
  for (; i < count; ++i) {
    total.add(terms_at<double, 1>(measure, i, data...));
  }
  return total.template folded<Wide>();
}

template <class Measure, class... T>
[[gnu::noinline]] auto wide_terms_at(const Measure& measure, Offset i, const T*... data) {
  return terms_at<Wide, 1>(measure, i, data...);
}

template <class Measure, class... T> bool has_extremes(const Measure& measure, Offset count, const T*... data) {
  if constexpr (can_be_extreme<Measure, T...>) {
    return tally_in_double(extremes_of(measure), count, data...).sums[0] > 0;
  } else {
    return false;
  }
}

/// Adds a block to `total`.
template <class Measure, class... T>
[[gnu::noinline]] void add_block(WideTally<Measure, T...>& total, const Measure& measure, Offset count,
                                 const T*... data) {
  auto updated = total;
  updated.add(tally_in_double(measure, count, data...));
  if (is_suspect(measure, updated) && has_extremes(measure, count, data...)) [[unlikely]] {
    updated = total;
    for (Offset i = 0; i < count; ++i) {
      updated.add(wide_terms_at(measure, i, data...));
    }
  }
  total = updated;
}

/// Reproducible mode takes blocks of exactly this many readable entries, so that one copy of the
/// machine code computes every term.
inline constexpr Offset exact_block = 256;
static_assert(exact_block <= ExactSum::max_block);

template <class Measure, class... T>
[[gnu::noinline, gnu::flatten]] void store_terms(std::span<std::array<double, exact_block>> terms,
                                                 const Measure& shared, const T*... data) {
  constexpr int width = simd_width<double>;
  const Measure measure = shared;
  for (Offset i = 0; i < exact_block; i += width) {
    (prefetch_ahead(data + i), ...);
    const auto packs = terms_at<double, width>(measure, i, data...);
    unrolled<packs.sum_count>([&](std::size_t k) { packs.sums[k].store(&terms[k][i]); });
    unrolled<packs.max_count>([&](std::size_t k) { packs.maxima[k].store(&terms[packs.sum_count + k][i]); });
  }
}

/// Adds a block to `sums` and to the maxima of `total`. Whether a term is computed again in `Wide`
/// depends on that entry alone, and so not on the partition.
template <class Measure, class... T>
[[gnu::noinline]] void add_block_exactly(std::span<ExactSum> sums, WideTally<Measure, T...>& total,
                                         const Measure& measure, Offset count, const T*... data) {
  using Total = WideTally<Measure, T...>;
  alignas(simd_bytes) std::array<std::array<double, exact_block>, Total::sum_count + Total::max_count> terms;
  store_terms(std::span(terms), measure, data...);
  const auto needs_wide = [&](double term, Offset i) {
    return is_suspect(term) && has_extremes(measure, 1, (data + i)...);
  };

  for (std::size_t k = 0; k != Total::sum_count; ++k) {
    const std::span<double> block(terms[k].data(), count);
    if (sums[k].add(block, can_be_extreme<Measure, T...>)) {
      continue;
    }
    for (Offset i = has_extremes(measure, count, data...) ? 0 : count; i < count; ++i) {
      if (needs_wide(block[i], i)) {
        sums[k].add(wide_terms_at(measure, i, data...).sums[k][0]);
        block[i] = 0;
      }
    }
    sums[k].add(block, false);
  }
  for (std::size_t k = 0; k != Total::max_count; ++k) {
    for (Offset i = 0; i < count; ++i) {
      const double term = terms[Total::sum_count + k][i];
      total.maxima[k] = max(total.maxima[k],
                            needs_wide(term, i) ? wide_terms_at(measure, i, data...).maxima[k] : Pack<Wide, 1>(term));
    }
  }
}

}  // namespace partita::detail
