#pragma once

#include "sliced_matrix.hpp"

#include <partita/partition/id_table.hpp>

#include <string>

namespace partita::detail {

/// The copy of one rank's rows that products run on, split into what needs ghosts and what does not.
template <Scalar T> class TunedProduct {
public:
  /// `tries_triangle` needs the own columns to be the own rows. With `reproducible`, each row is summed
  /// whole, in ascending order of the global ids that `columns` gives.
  TunedProduct(const CsrMatrix<T>& matrix, const IdMap& columns, bool tries_triangle, bool reproducible);

  bool is_reproducible() const { return is_reproducible_; }
  std::string description() const;
  /// Takes new values for the same pattern. Returns false if they need another layout.
  bool refill(const CsrMatrix<T>& matrix);

  /// Where the ghosts of `x` belong.
  const Array<T>& halo() const { return halo_; }
  /// The part of the product that reads own entries of `x` only.
  double multiply_own(const Product<T>& product) const;
  /// Adds the rest, once the halo has arrived.
  double multiply_halo(const Product<T>& product) const;

private:
  CsrMatrix<T> in_global_order(const CsrMatrix<T>& matrix, const IdMap& columns);
  bool wants_triangle(const CsrMatrix<T>& matrix) const;
  void slice(const CsrMatrix<T>& matrix, LocalId own_columns);

  bool tries_triangle_;
  bool is_reproducible_;
  BlockShape block_;
  /// The first writes every row. After a triangle come the entries that couple different threads' rows.
  std::vector<SlicedMatrix<T>> own_;
  std::optional<SlicedMatrix<T>> on_halo_;
  Array<T> halo_;
  /// Own entries of `x` that rows with ghosts read from the end of the halo, in reproducible mode.
  Array<LocalId> borrowed_;
};

}  // namespace partita::detail
