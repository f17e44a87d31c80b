#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// The sum of each rank's own matrix over its local ids, which multiplies without being merged. Assemble
/// those matrices on `cells.unshared()`.
template <Scalar T> class SubassembledMatrix {
public:
  using Vector = PartitionedVector<T>;

  /// The own rows and own columns of `parts` stand for the local ids of `partition`. Collective.
  SubassembledMatrix(Partition partition, PartitionedSparseMatrix<T> parts)
      : partition_(std::move(partition)), parts_(std::move(parts)), input_(parts_.columns()), output_(parts_.rows()) {
    agree(partition_.comm(), [&] {
      if (parts_.rows().own_size() != partition_.local_size() ||
          parts_.columns().own_size() != partition_.local_size()) {
        throw LocalError("a part of {} by {} does not fit {} local ids", parts_.rows().own_size(),
                         parts_.columns().own_size(), partition_.local_size());
      }
    });
  }

  /// `y = A x`. Collective.
  void apply(const Vector& x, Vector& y) const {
    require_same_own_ids(partition_, "the matrix", x.partition(), "x");
    const View<T> local = input_.mutable_own();
    detail::copy_bytes(local.data(), Memory::device, x.own().data(), Memory::device, x.own().size() * sizeof(T));
    partition_.forest().broadcast(x.source(partition_.block_size()), {ghosts_of(local), partition_.block_size()});
    parts_.apply(input_, output_);
    merge(output_, y);
  }

  /// Collective.
  Vector diagonal() const {
    Vector result(partition_);
    merge(parts_.diagonal(), result);
    return result;
  }

private:
  template <class U> View<U> ghosts_of(View<U> local) const {
    return View<U>(local.data() + partition_.own_size(), partition_.ghost_size());
  }

  void merge(const Vector& shares, Vector& y) const {
    require_same_own_ids(partition_, "the matrix", y.partition(), "y");
    const View<T> own = y.mutable_own();
    detail::copy_bytes(own.data(), Memory::device, shares.own().data(), Memory::device, own.size() * sizeof(T));
    partition_.forest().reduce({ghosts_of(shares.own()), partition_.block_size()}, {own, partition_.block_size()},
                               Op::sum);
  }

  Partition partition_;
  PartitionedSparseMatrix<T> parts_;
  mutable Vector input_;
  mutable Vector output_;
};

}  // namespace partita
