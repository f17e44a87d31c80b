#include <partita/core/exact_sum.hpp>

#include <partita/core/pack_math.hpp>

#include <algorithm>

namespace partita {
namespace {

constexpr int digit_bits = 40;
constexpr std::int64_t digit_mask = (std::int64_t{1} << digit_bits) - 1;
constexpr int lowest_exponent = -4400;
constexpr int highest_exponent = 4200;
constexpr int additions_per_carry = 1 << 20;

// The last three words count the terms that are not finite.
constexpr std::size_t digit_count = ExactSum::word_count - 3;
constexpr std::size_t nans = digit_count;
constexpr std::size_t plus_infinities = digit_count + 1;
constexpr std::size_t minus_infinities = digit_count + 2;

using Doubles = Simd<double>;
using Integers = Pack<std::uint64_t, Doubles::width>;

/// Rounds terms to multiples of `2^exponent`, and sums those multiples as integers. Adding a large
/// constant does both: the low bits of the sum are the multiple (Rump, Ogita and Oishi, 2008).
struct Bin {
  /// A bin takes terms below `2^(exponent + bits)`.
  static constexpr int bits = 50;

  explicit Bin(int unit_exponent)
      : exponent(std::max(unit_exponent, -1074)),
        constant(
            std::bit_cast<double>((static_cast<std::uint64_t>(exponent + 1075) << 52U) | (std::uint64_t{1} << 51U))) {}

  /// Returns what is left of the terms.
  Doubles take(Doubles terms) {
    const Doubles shifted = terms + constant;
    total += bits_as<std::uint64_t>(shifted);
    return terms - (shifted - constant);
  }

  std::int64_t multiples(std::size_t terms) const {
    return static_cast<std::int64_t>(sum_of_lanes(total) - terms * std::bit_cast<std::uint64_t>(constant));
  }

  int exponent;
  double constant;
  Integers total;
};

/// Magnitudes compare as their bits do, with NaN above infinity.
Integers magnitude_bits(Doubles terms) { return bits_as<std::uint64_t>(abs(terms)); }
constexpr auto larger = [](auto a, auto b) { return where(a > b, a, b); };
constexpr auto smaller = [](auto a, auto b) { return where(a < b, a, b); };

/// Two bins take a hundred bits off the top of a block, which is usually all that there is.
struct Split {
  /// The bins are right if all terms are below `2^bound`. `keep(i, rest)` gets what they leave.
  Split(std::span<const double> terms, int bound, const auto& keep)
      : upper(bound - Bin::bits), lower(upper.exponent - Bin::bits - 1) {
    Integers high;
    Integers low = std::numeric_limits<std::uint64_t>::max();
    Integers left;
    for (std::size_t i = 0; i < terms.size(); i += Doubles::width) {
      const Doubles pack = Doubles::load(&terms[i]);
      const Doubles rest = lower.take(upper.take(pack));
      keep(i, rest);
      high = larger(high, magnitude_bits(pack));
      low = smaller(low, magnitude_bits(pack));
      left = larger(left, magnitude_bits(rest));
    }
    largest = fold_lanes(high, larger);
    smallest = fold_lanes(low, smaller);
    largest_rest = fold_lanes(left, larger);
  }

  Bin upper;
  Bin lower;
  std::uint64_t largest;
  std::uint64_t smallest;
  std::uint64_t largest_rest;
};

/// The least power of two above a magnitude.
int bound_of(std::uint64_t magnitude) { return static_cast<int>(magnitude >> 52U) - 1022; }

}  // namespace

ExactSum::ExactSum(std::span<const std::int64_t, word_count> words) {
  std::ranges::copy(words, words_.begin());
  carry();
}

void ExactSum::add_integer(std::int64_t integer, int exponent) {
  if (exponent < lowest_exponent) {
    integer = lowest_exponent - exponent < 63 ? integer / (std::int64_t{1} << (lowest_exponent - exponent)) : 0;
    exponent = lowest_exponent;
  }
  const int word = (exponent - lowest_exponent) / digit_bits;
  const int shift = (exponent - lowest_exponent) % digit_bits;
  const std::int64_t upper = integer >> (digit_bits - shift);
  words_[word] += (integer << shift) & digit_mask;
  words_[word + 1] += upper & digit_mask;
  words_[word + 2] += upper >> digit_bits;
  if (++additions_since_carry_ == additions_per_carry) {
    carry();
  }
}

void ExactSum::add(Wide term) {
  int exponent = 0;
  const Wide fraction = std::frexp(term, &exponent);
  if (std::isnan(term)) {
    ++words_[nans];
  } else if (std::isinf(term) || exponent > highest_exponent) {
    ++words_[term > 0 ? plus_infinities : minus_infinities];
  } else {
    add_integer(static_cast<std::int64_t>(fraction * 0x1p62L), exponent - 62);
  }
}

bool ExactSum::add(std::span<double> terms, bool give_up_on_extremes) {
  constexpr std::size_t width = Doubles::width;
  const std::span<double> packed = terms.first(terms.size() / width * width);
  const std::span<double> tail = terms.subspan(packed.size());

  // Neighbouring blocks are of like size, so a guess at the bound usually settles this one in one pass.
  const Split guess(packed, expected_bound_, [](std::size_t, Doubles) {});
  const bool is_too_large = guess.largest >= std::bit_cast<std::uint64_t>(0x1p1000);
  if (give_up_on_extremes &&
      (is_too_large || guess.smallest < std::bit_cast<std::uint64_t>(tiny_sum) ||
       !std::ranges::all_of(tail, [](double t) { return std::isfinite(t) && std::abs(t) >= tiny_sum; }))) {
    return false;
  }
  for (const double term : is_too_large ? terms : tail) {
    add(Wide{term});
  }
  if (is_too_large) {
    return true;
  }
  const auto add_bins = [&](const Split& split) {
    add_integer(split.upper.multiples(packed.size()), split.upper.exponent);
    add_integer(split.lower.multiples(packed.size()), split.lower.exponent);
    return split.largest_rest;
  };
  if (bound_of(guess.largest) <= expected_bound_ && guess.largest_rest == 0) {
    add_bins(guess);
    return true;
  }
  expected_bound_ = bound_of(guess.largest) + 2;
  for (std::uint64_t largest = guess.largest; largest != 0;) {
    largest = add_bins(Split(packed, bound_of(largest), [&](std::size_t i, Doubles rest) { rest.store(&packed[i]); }));
  }
  return true;
}

void ExactSum::add(const ExactSum& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::plus{});
  carry();
}

void ExactSum::carry() {
  for (std::size_t k = 0; k + 1 < digit_count; ++k) {
    words_[k + 1] += words_[k] >> digit_bits;
    words_[k] &= digit_mask;
  }
  additions_since_carry_ = 0;
}

std::span<const std::int64_t, ExactSum::word_count> ExactSum::words() {
  carry();
  return words_;
}

Wide ExactSum::rounded() const {
  if (words_[nans] > 0 || (words_[plus_infinities] > 0 && words_[minus_infinities] > 0)) {
    return detail::not_a_number;
  }
  if (words_[plus_infinities] > 0 || words_[minus_infinities] > 0) {
    return words_[plus_infinities] > 0 ? detail::infinity : -detail::infinity;
  }
  ExactSum magnitude = *this;
  magnitude.carry();
  const bool negative = magnitude.words_[digit_count - 1] < 0;
  if (negative) {
    std::ranges::transform(magnitude.words_, magnitude.words_.begin(), std::negate{});
    magnitude.carry();
  }
  std::size_t top = digit_count - 1;
  while (top > 2 && magnitude.words_[top] == 0) {
    --top;
  }
  const auto digit = [&](std::size_t k) { return static_cast<Wide>(magnitude.words_[k]); };
  const Wide leading = digit(top) * 0x1p80L + (digit(top - 1) * 0x1p40L + digit(top - 2));
  return std::ldexp(negative ? -leading : leading, lowest_exponent + static_cast<int>(top - 2) * digit_bits);
}

}  // namespace partita
