#pragma once

#include <partita/comm/reduction.hpp>
#include <partita/vector/entries.hpp>

namespace partita::detail {

/// Checks that the operands of a measure line up. Partitions tell at once. The lengths of the
/// caller's own arrays are known only locally, so the verdict travels with the measure's sums.
class OperandCheck {
public:
  struct Operand {
    template <Scalar T>
    explicit Operand(const Entries<T>& entries)
        : size(entries.size), partition(entries.partition), is_component(entries.component.has_value()) {}

    Offset size;
    const Partition* partition;
    bool is_component;
  };

  OperandCheck(Reduction& reduction, std::span<const Operand> operands);

  /// How many entries are safe to read from every operand.
  Offset count() const { return count_; }
  /// Raises an `Error` if the lengths differed on any rank.
  void settle(const Reduction& done) const;

private:
  using Claim = decltype(std::declval<Reduction&>().sum(LocalSums<4>{}));

  Offset count_;
  std::optional<Claim> mismatches_;
};

}  // namespace partita::detail
