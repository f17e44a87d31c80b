#include <partita/vector/detail/operand_check.hpp>

#include <algorithm>

namespace partita::detail {
namespace {

std::uint64_t fingerprint_of(const OperandCheck::Operand& operand) {
  return operand.is_component ? operand.partition->node_fingerprint() : operand.partition->fingerprint();
}

Partition partition_of(const OperandCheck::Operand& operand) {
  return operand.is_component ? operand.partition->nodes() : *operand.partition;
}

}  // namespace

OperandCheck::OperandCheck(Reduction& reduction, std::span<const Operand> operands)
    : count_(std::ranges::min(operands, {}, &Operand::size).size) {
  const Operand& first = operands.front();
  if (std::ranges::all_of(operands, &Operand::partition)) {
    for (std::size_t k = 1; k < operands.size(); ++k) {
      if (fingerprint_of(operands[k]) != fingerprint_of(first)) {
        require_same_own_ids(partition_of(first), "the first vector", partition_of(operands[k]),
                             k == 1 ? "the second" : compose("vector {}", k + 1));
      }
    }
  } else if (operands.size() > 1) {
    const auto other =
        std::ranges::find_if(operands, [&](const Operand& operand) { return operand.size != first.size; });
    LocalSums<4> mismatch;
    if (other != operands.end()) {
      mismatch.rounded = {1, static_cast<Wide>(reduction.comm().rank()), static_cast<Wide>(first.size),
                          static_cast<Wide>(other->size)};
    }
    mismatches_.emplace(reduction.sum(mismatch));
  }
}

void OperandCheck::settle(const Reduction& done) const {
  if (!mismatches_) {
    return;
  }
  const auto [ranks, rank, first, other] = (*mismatches_)(done).values;
  if (ranks == 1) {
    throw Error("rank {}: arrays of {} and {} entries cannot be measured together", rank, first, other);
  }
  if (ranks > 1) {
    throw Error("arrays differ in length on {} ranks, which together have {} and {} entries", ranks, first, other);
  }
}

}  // namespace partita::detail
