#pragma once

#include <partita/partition/sub_partition.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// `factor` times the identity. Collective.
template <Scalar T> PartitionedSparseMatrix<T> identity_matrix(const Partition& partition, T factor = 1);

/// `alpha A + beta B`, on the union of the two patterns. It is one pass where those are the same. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> add(Factor<T> alpha, const PartitionedSparseMatrix<T>& a, Factor<T> beta,
                               const PartitionedSparseMatrix<T>& b);

/// `A = A + sigma I`. The pattern grows only if it lacks a diagonal entry. Collective.
template <Scalar T> void shift(PartitionedSparseMatrix<T>& a, Factor<T> sigma);
/// `A = alpha A`
template <Scalar T> void scale(Factor<T> alpha, PartitionedSparseMatrix<T>& a);
/// `A = diag(factors) A`
template <Scalar T> void scale_rows(const PartitionedVector<T>& factors, PartitionedSparseMatrix<T>& a);
/// `A = A diag(factors)`. Collective.
template <Scalar T> void scale_columns(PartitionedSparseMatrix<T>& a, const PartitionedVector<T>& factors);

/// The same matrix in blocks of one entry. Collective.
template <Scalar T> PartitionedSparseMatrix<T> unblocked(const PartitionedSparseMatrix<T>& a);
/// The chosen rows and columns, in the numbering of the two sub-partitions. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> submatrix(const PartitionedSparseMatrix<T>& a, const SubPartition& rows,
                                     const SubPartition& columns);

/// The largest sum of the magnitudes in a column, and in a row. Collective.
template <Scalar T> double norm_1(const PartitionedSparseMatrix<T>& a);
template <Scalar T> double norm_inf(const PartitionedSparseMatrix<T>& a);

}  // namespace partita
