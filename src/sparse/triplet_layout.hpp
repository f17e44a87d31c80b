#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// Ids that lie `stride` apart, as they do among triplets.
struct IdList {
  const GlobalId* data;
  Offset stride = 1;

  GlobalId operator[](Offset k) const { return data[k * stride]; }
};

/// Which triplets add up to each value of a matrix. Those that arrive from other ranks are numbered
/// after the given ones.
class TripletLayout {
public:
  struct Ids {
    IdList rows;
    IdList columns;
    Offset count;
    bool skips_negative;
  };

  /// Collective.
  TripletLayout(Partition rows, Partition columns, const Ids& ids);

  Offset given() const { return given_; }
  MatrixStructure structure() const { return {.rows = rows_, .columns = columns_, .pattern = pattern_}; }
  const Partition& rows() const { return rows_; }
  /// A matrix of this pattern whose values are not set.
  template <Scalar T> PartitionedSparseMatrix<T> blank() const;
  /// Sums the values, which are in device memory and `stride` reals apart. Collective.
  template <Scalar T> void fill(const Real<T>* values, Offset stride, PartitionedSparseMatrix<T>& matrix) const;

private:
  using Place = std::array<GlobalId, 2>;

  Buffer<Place> send_to_owners(const Ids& ids);
  void compress(const Ids& ids, std::span<const Place> arrived);

  Partition rows_;
  Partition columns_;
  Offset given_;
  CsrPattern pattern_;
  Mirrored<LocalId> starts_;
  Mirrored<LocalId> sources_;
  Mirrored<LocalId> leaving_;
  Offset arriving_ = 0;
  std::optional<StarForest> delivery_;
};

/// Collective.
template <Scalar T>
PartitionedSparseMatrix<T> from_triplets(const Partition& rows, const Partition& columns,
                                         std::span<const Triplet<T>> triplets);

}  // namespace partita::detail
