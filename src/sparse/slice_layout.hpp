#pragma once

#include <partita/sparse/csr_matrix.hpp>

#include <functional>

namespace partita::detail {

/// A few rows that a product treats at once, one per SIMD lane. Each step holds one block per lane.
struct Slice {
  enum class Kind : std::uint8_t {
    runs,    ///< Consecutive rows. A step is a piece of a diagonal, and has one index: column less row.
    narrow,  ///< Listed rows, then 16-bit columns counted from `base`.
    wide,    ///< Listed rows, then 32-bit columns.
    single,  ///< As `wide`, but one lane high: a row too long to share a slice with others.
  };

  Offset first_block;
  Offset first_index : 48;
  Kind kind : 8;
  int rows : 8;
  LocalId steps;
  LocalId base;  ///< The first row for `runs`.
};

using NarrowIndex [[gnu::may_alias]] = std::uint16_t;

/// Rows are sorted by length within windows of this many, so that those of a slice need little padding.
inline constexpr LocalId window_rows = 256;

/// Which entries of a matrix a layout holds.
struct Selection {
  std::function<Range(LocalId row)> entries;
  /// Their columns lie in this range, and are stored counted from its start.
  Range columns;
  /// The entries are a lower triangle. Within a part, their columns are that part's rows.
  bool is_triangle = false;
  /// The product only adds to its result, and so can pass over empty rows.
  bool only_adds = false;
};

/// The rows at which a matrix is cut into one part per thread, and its end.
std::vector<LocalId> thread_cuts(const CsrPattern& pattern);

/// Where the entries of a tuned copy lie. It depends on the pattern alone. This is the SELL-C-sigma
/// format of Kreutzer et al. (2014), with compressed columns.
struct SliceLayout {
  SliceLayout(const CsrPattern& pattern, const Selection& selection, std::span<const LocalId> cuts, int slice_height,
              std::size_t block_bytes);

  int height;
  LocalId rows;
  LocalId first_column;
  bool is_triangle;
  Offset blocks = 0;
  /// The share of the blocks that lie in `runs` slices.
  double share_in_runs = 0;
  std::vector<LocalId> part_cuts;
  std::vector<Offset> window_starts;
  Array<Slice> slices;
  Array<LocalId> indices;
  /// For each slice and lane, the CSR entries that it holds.
  Array<Range> sources;
};

}  // namespace partita::detail
