#pragma once

#include <partita/core/pack.hpp>
#include <partita/partition/id_table.hpp>
#include <partita/sparse/csr_matrix.hpp>

#include <numeric>

namespace partita::detail {

/// Sorts the distinct columns of one row. Of a few, each counts the smaller ones, which needs no branch.
inline void sort_columns(std::span<LocalId> columns) {
  constexpr std::size_t few = 96;
  if (columns.size() > few) {
    std::ranges::sort(columns);
    return;
  }
  using Ids = Pack<LocalId, simd_bytes / sizeof(LocalId)>;
  std::array<LocalId, few + Ids::width> given;
  std::array<LocalId, few> ranks;
  Ids().store(std::ranges::copy(columns, given.data()).out);
  for (std::size_t first = 0; first < columns.size(); first += Ids::width) {
    const Ids some = Ids::load(&given[first]);
    Ids smaller;
    for (const LocalId other : columns) {
      smaller.lanes -= some > other;
    }
    smaller.store(&ranks[first]);
  }
  for (std::size_t k = 0; k < columns.size(); ++k) {
    columns[ranks[k]] = given[k];
  }
}

/// Finds the distinct columns of one row after another, on one thread.
class RowCollector {
public:
  /// The length of row `i` goes to `lengths[i]`.
  RowCollector(LocalId columns, Offset expected_entries, Offset* lengths)
      : marks_(columns), found_(Offset{columns} + 1), lengths_(lengths) {
    indices.reserve(expected_entries);
  }

  /// `visit(add)` calls `add(column)` for the columns of `row`, in any order and with repeats. Returns them in order.
  std::span<const LocalId> collect(LocalId row, const auto& visit) {
    std::size_t count = 0;
    visit([&count, row, marks = marks_.data(), found = found_.data()](LocalId column) {
      found[count] = column;
      count += std::exchange(marks[column].row, row) == row ? 0 : 1;
    });
    const std::span<LocalId> columns(found_.data(), count);
    sort_columns(columns);
    indices.resize(indices.size() + count);
    for (LocalId place = 0, *kept = indices.data() + indices.size() - count; const LocalId column : columns) {
      kept[place] = column;
      marks_[column].place = place++;
    }
    lengths_[row] = std::ssize(columns);
    return columns;
  }

  /// The function that gives a column's place within the last row.
  auto places() const {
    return [marks = marks_.data()](LocalId column) { return marks[column].place; };
  }

  /// The rows so far, end to end.
  Buffer<LocalId> indices;

private:
  struct Mark {
    LocalId row = absent;
    LocalId place = 0;
  };

  std::vector<Mark> marks_;
  Buffer<LocalId> found_;
  Offset* lengths_;
};

struct PatternSize {
  LocalId rows;
  LocalId columns;
  /// A guess, which costs no memory where it is too high.
  Offset entries;
};

/// The pattern that `visit(part, rows, collector)` finds on each of `parts` threads. A row that it passes over is
/// empty.
CsrPattern collect_pattern(const char* label, int parts, PatternSize size, const auto& visit) {
  const HostArray<Offset> offsets("row offsets", Offset{size.rows} + 1, 0);
  std::vector<Buffer<LocalId>> pieces(parts);
  for_each_part(label, parts, [&](int part) {
    RowCollector collector(size.columns, size.entries / parts, offsets.data() + 1);
    visit(part, even_share(size.rows, parts, part), collector);
    pieces[part] = std::move(collector.indices);
  });
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  return {
      .columns = size.columns, .offsets = Mirrored(offsets), .indices = Mirrored(joined("columns", std::move(pieces)))};
}

}  // namespace partita::detail
