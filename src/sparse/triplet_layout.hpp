#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita::detail {

/// Ids that lie `stride` apart, as they do among triplets.
struct IdList {
  const GlobalId* data;
  Offset stride = 1;

  GlobalId operator[](Offset k) const { return data[k * stride]; }
};

/// Which value of a matrix each triplet adds to. Those that arrive from other ranks are numbered after the given ones.
class TripletLayout {
public:
  struct Ids {
    IdList rows;
    IdList columns;
    Offset count;
    bool skips_negative;
  };

  /// The triplets' values, `stride` apart.
  template <Scalar T> struct Values {
    const T* data;
    Offset stride;
    Memory memory;
  };

  /// Collective.
  TripletLayout(Partition rows, Partition columns, const Ids& ids);

  Offset given() const { return given_; }
  const MatrixStructure& structure() const { return structure_; }

  /// A matrix of this pattern whose values are not set. Collective.
  template <Scalar T> PartitionedSparseMatrix<T> blank() const;
  /// Overwrites its values with the sums of the triplets. Collective.
  template <Scalar T> void fill(Values<T> values, PartitionedSparseMatrix<T>& matrix) const;

private:
  using Place = std::array<GlobalId, 2>;

  /// Threads pass over the batches of triplets that do not concern them.
  static constexpr Offset batch_size = 4096;

  /// The triplets of each value.
  struct Sources {
    Mirrored<Offset> offsets;
    Mirrored<LocalId> triplets;
  };

  Buffer<Place> send_to_owners(const Ids& ids);
  void find_targets(const Ids& ids, std::span<const Place> arrived);
  Offset value_count() const;
  /// Derived on first use, without communication.
  const Sources& sources() const;

  template <class T> void scatter(Values<T> given, const T* arrived, T* sums) const;
  template <class T> void gather_on_device(const auto& triplet, T* sums) const;
  template <class T> void gather_reproducibly(const auto& triplet, T* sums) const;

  MatrixStructure structure_;
  Offset given_;
  /// `absent` for the triplets that are skipped or sent away.
  HostArray<LocalId> targets_;
  /// The range of each batch's targets.
  HostArray<Range> reaches_;
  mutable std::optional<Sources> sources_;
  Mirrored<LocalId> leaving_;
  std::optional<StarForest> delivery_;
};

/// Collective.
template <Scalar T>
PartitionedSparseMatrix<T> from_triplets(const Partition& rows, const Partition& columns,
                                         std::span<const Triplet<T>> triplets);

}  // namespace partita::detail
