#pragma once

#include "local_factor.hpp"

namespace partita::detail {

/// New values for `P' A P`, where the matrices are real, in blocks of one entry, and `P` coarsens. A *tile* is the fine
/// rows whose rows of `P` start in the same column. Together they reach few coarse columns, so over those the rows of
/// `P` are made dense, and the rows of `A P` are summed in SIMD registers.
class GalerkinTiles {
public:
  /// `restriction` is the structure of `P'`. Gives nothing if the matrices do not suit tiles. Sends nothing.
  static std::optional<GalerkinTiles> plan(const MatrixStructure& restriction, const FactorPattern& a,
                                           const FactorPattern& p, const CsrPattern& product);

  /// `pattern` is the product's, over the columns of the fetched `P`.
  template <std::floating_point T>
  void multiply(const LocalFactor<T>& a, const LocalFactor<T>& p, const CsrPattern& pattern, T* values) const;

private:
  struct Tile {
    std::span<const LocalId> fine_rows;
    /// The columns of `A` in those rows, and the columns of `P` in the rows of those.
    std::span<const LocalId> neighbours;
    std::span<const LocalId> columns;
    /// The rows of the product that the tile adds to, other ranks' too.
    std::span<const LocalId> coarse_rows;
  };

  template <class T> class Kernel;

  LocalId row_of_p(LocalId fine) const { return fine < own_rows_ ? fine : ghost_rows_of_p_[fine - own_rows_]; }

  LocalId own_rows_ = 0;
  Buffer<LocalId> ghost_rows_of_p_;
  /// For each thread that planned, the four lists of each of its tiles.
  std::vector<Jagged<LocalId>> lists_;
};

}  // namespace partita::detail
