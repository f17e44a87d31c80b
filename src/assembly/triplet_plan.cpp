#include <partita/assembly/triplet_plan.hpp>

#include "../sparse/triplet_layout.hpp"

#include <partita/comm/agree.hpp>

namespace partita {

TripletPlan::TripletPlan(const Partition& rows, const Partition& columns, std::span<const GlobalId> row_ids,
                         std::span<const GlobalId> column_ids) {
  agree(rows.comm(), [&] {
    if (row_ids.size() != column_ids.size()) {
      throw LocalError("{} row ids were given with {} column ids", row_ids.size(), column_ids.size());
    }
  });
  layout_ = std::make_shared<detail::TripletLayout>(rows, columns,
                                                    detail::TripletLayout::Ids{.rows = {row_ids.data()},
                                                                               .columns = {column_ids.data()},
                                                                               .count = std::ssize(row_ids),
                                                                               .skips_negative = true});
}

template <Scalar T> PartitionedSparseMatrix<T> TripletPlan::blank() const { return layout_->blank<T>(); }

template <Scalar T>
void TripletPlan::refill(PartitionedSparseMatrix<T>& matrix, std::span<const T> values, Memory memory) const {
  agree(layout_->structure().rows.comm(), [&] {
    if (std::ssize(values) != layout_->given()) {
      throw LocalError("{} values were given for {} triplets", values.size(), layout_->given());
    }
    if (matrix.structure() != layout_->structure()) {
      throw LocalError("this matrix does not have the plan's pattern");
    }
  });
  layout_->fill<T>({.data = values.data(), .stride = 1, .memory = memory}, matrix);
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedSparseMatrix<T> TripletPlan::blank() const;                                                      \
  template void TripletPlan::refill(PartitionedSparseMatrix<T>&, std::span<const T>, Memory) const;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
