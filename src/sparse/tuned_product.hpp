#pragma once

#include "sliced_matrix.hpp"

#include <partita/partition/id_table.hpp>

#include <string>

namespace partita::detail {

enum class Form : std::uint8_t {
  general,
  triangle,    ///< For a Hermitian own-by-own part.
  whole_rows,  ///< Each row is summed whole, in ascending order of global columns.
};

/// The copy of one rank's rows that products run on, split into what needs ghosts and what does not.
template <Scalar T> class TunedProduct {
public:
  /// `factor` times `matrix`, whose columns have the given ids.
  template <Scalar From>
  TunedProduct(const CsrMatrix<From>& matrix, const IdMap& columns, Form form, double factor = 1);

  Form form() const { return form_; }
  std::string description() const;

  /// Takes new values for the same pattern, in any form but whole rows.
  template <Scalar From> void refill(const CsrMatrix<From>& matrix, double factor);

  /// Where the ghosts of `x` belong.
  const Array<T>& halo() const { return halo_; }
  /// The part of the product that reads own entries of `x` only.
  double multiply_own(const Product<T>& product) const;
  /// Adds the rest, once the halo has arrived.
  double multiply_halo(const Product<T>& product) const;

private:
  template <Scalar From> CsrMatrix<From> in_global_order(const CsrMatrix<From>& matrix, const IdMap& columns);
  void lay_out(const CsrPattern& pattern, LocalId own_columns);

  Form form_;
  BlockShape block_;
  /// The first writes every row. After a triangle come the entries that couple different threads' rows.
  std::vector<SlicedMatrix<T>> own_;
  std::optional<SlicedMatrix<T>> on_halo_;
  Array<T> halo_;
  /// Own entries of `x` that rows with ghosts read from the end of the halo, in reproducible mode.
  Array<LocalId> borrowed_;
};

}  // namespace partita::detail
