#include <partita/solvers/field_split.hpp>

#include <partita/sparse/algebra.hpp>
#include <partita/vector/transfers.hpp>

namespace partita {
namespace {

void require_cover(const Partition& whole, std::span<const SubPartition> fields) {
  std::vector<int> counts(whole.own_size());
  for (const SubPartition& field : fields) {
    require_same_own_ids(whole, "the matrix's rows", field.parent(), "the parent of a field");
    for (const LocalId id : field.parent_ids().host.span().first(field.partition().own_size())) {
      ++counts[id];
    }
  }
  agree(whole.comm(), [&] {
    for (LocalId id = 0; id < whole.own_size(); ++id) {
      if (counts[id] != 1) {
        throw LocalError("id {} lies in {} fields, but must lie in one", whole.to_global(id), counts[id]);
      }
    }
  });
}

}  // namespace

template <Scalar T>
FieldSplit<T>::FieldSplit(const PartitionedSparseMatrix<T>& a, const std::vector<SubPartition>& fields,
                          const std::vector<Operator<T>>& inverses, Blocks blocks)
    : blocks_(blocks) {
  if (fields.size() != inverses.size()) {
    throw Error("{} inverses were given for {} fields", inverses.size(), fields.size());
  }
  require_cover(a.rows(), fields);
  for (std::size_t step = 0; step < fields.size(); ++step) {
    const std::size_t k = blocks == Blocks::upper ? fields.size() - 1 - step : step;
    const PartitionedVector<T> zeros(fields[k].partition());
    steps_.push_back(
        {.field = fields[k], .inverse = inverses[k], .couplings = {}, .right_side = zeros, .solution = zeros});
  }
  refresh(a);
}

template <Scalar T> void FieldSplit<T>::refresh(const PartitionedSparseMatrix<T>& a) {
  for (const auto [index, step] : std::views::enumerate(steps_)) {
    std::vector<PartitionedSparseMatrix<T>> couplings;
    for (const Step& earlier : std::span(steps_).first(blocks_ == Blocks::diagonal ? 0 : index)) {
      couplings.push_back(submatrix(a, step.field, earlier.field));
    }
    step.couplings = std::move(couplings);
  }
}

template <Scalar T> void FieldSplit<T>::apply(const PartitionedVector<T>& x, PartitionedVector<T>& y) const {
  for (const Step& step : steps_) {
    restrict_to(step.field, x, step.right_side);
    for (const auto [coupling, earlier] : std::views::zip(step.couplings, steps_)) {
      coupling.apply(T{-1}, earlier.solution, T{1}, step.right_side);
    }
    step.inverse.apply(step.right_side, step.solution);
    extend_from(step.field, step.solution, y);
  }
}

#define PARTITA_INSTANTIATE(T) template class FieldSplit<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
