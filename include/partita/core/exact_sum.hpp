#pragma once

#include <partita/core/types.hpp>

#include <array>
#include <span>

namespace partita {

/// A sum without rounding, and so the same in any order: a long fixed-point accumulator (Kulisch).
/// Accumulators add word by word, so an integer `MPI_SUM` combines those of up to 2^23 ranks.
/// Terms above 2^4200 count as infinite, and bits below 2^-4400 are dropped.
class ExactSum {
public:
  static constexpr std::size_t word_count = 222;
  /// The most terms that one call may add.
  static constexpr std::size_t max_block = 1024;

  ExactSum() = default;
  explicit ExactSum(std::span<const std::int64_t, word_count> words);

  void add(Wide term);
  /// Adds a block of terms at SIMD speed, overwriting them. Returns false, having changed nothing,
  /// if `give_up_on_extremes` and a term is not finite or is below `tiny_sum`.
  bool add(std::span<double> terms, bool give_up_on_extremes);
  void add(const ExactSum& other);

  /// The words to reduce, with carries propagated.
  std::span<const std::int64_t, word_count> words();
  Wide rounded() const;

private:
  void add_integer(std::int64_t integer, int exponent);
  void carry();

  std::array<std::int64_t, word_count> words_{};
  int additions_since_carry_ = 0;
  int expected_bound_ = 0;  // The last block's terms were below this power of two.
};

/// Formulas of degree up to five neither overflow nor underflow on doubles that are zero or have
/// magnitudes between `tiny_sum` and its reciprocal. Every `float` qualifies.
inline constexpr double tiny_sum = 0x1p-150;

}  // namespace partita
