#include "slice_layout.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace partita::detail {
namespace {

struct Row {
  LocalId id;
  Range entries;
};

/// One thread's slices. Their blocks and indices count from its own first.
struct Piece {
  Buffer<Slice> slices;
  Buffer<LocalId> indices;
  Buffer<Range> sources;
  Buffer<Offset> window_ends;
  Offset blocks = 0;
  Offset blocks_in_runs = 0;
};

class LayoutBuilder : public Piece {
public:
  LayoutBuilder(const CsrPattern& pattern, const Selection& selection, int height, std::size_t block_bytes)
      : pattern_(&pattern), selection_(&selection), height_(height), block_bytes_(static_cast<Offset>(block_bytes)) {}

  /// Room that is never written costs nothing, but growing would copy.
  void reserve(Range rows) {
    if (!selection_->only_adds) {
      sources.reserve(rows.size() + rows.size() / 8 + window_rows);
      slices.reserve(sources.capacity() / height_);
      indices.reserve(rows.size() + pattern_->offsets.host[rows.end] - pattern_->offsets.host[rows.begin]);
    }
  }

  /// Runs may read and write `reachable` columns even where they have padding.
  void add_window(Range window, Range reachable) {
    rows_.clear();
    for (auto row = static_cast<LocalId>(window.begin); row < window.end; ++row) {
      rows_.push_back({.id = row, .entries = selection_->entries(row)});
    }
    leftovers_.clear();
    for (const std::span<const Row> rows : rows_ | std::views::chunk(height_)) {
      if (!add_runs(rows, reachable)) {
        std::ranges::copy_if(rows, std::back_inserter(leftovers_),
                             [&](const Row& row) { return row.entries.size() > 0 || !selection_->only_adds; });
      }
    }
    sort_leftovers();
    for (std::span<const Row> rest = leftovers_; !rest.empty();) {
      const std::span<const Row> rows = rest.first(std::min<std::size_t>(height_, rest.size()));
      const Offset longest = rows.front().entries.size();
      const bool is_outlier = longest > 32 && longest * height_ > 3 * entry_count(rows);
      add_listed(rows.first(is_outlier ? 1 : rows.size()), is_outlier ? 1 : height_);
      rest = rest.subspan(is_outlier ? 1 : rows.size());
    }
    window_ends.push_back(std::ssize(slices));
  }

private:
  static Offset entry_count(std::span<const Row> rows) {
    return std::ranges::fold_left(rows, Offset{0}, [](Offset sum, const Row& row) { return sum + row.entries.size(); });
  }

  /// Longest first, by a counting sort; the few rows past its range are sorted among themselves.
  void sort_leftovers() {
    constexpr Offset classes = 128;
    const auto class_of = [](const Row& row) { return classes - 1 - std::min(row.entries.size(), classes - 1); };
    std::array<LocalId, classes + 1> starts{};
    for (const Row& row : leftovers_) {
      ++starts[class_of(row) + 1];
    }
    const LocalId long_rows = starts[1];
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
    rows_.resize(leftovers_.size());
    for (const Row& row : leftovers_) {
      rows_[starts[class_of(row)]++] = row;
    }
    std::ranges::sort(rows_ | std::views::take(long_rows), std::greater{},
                      [](const Row& row) { return row.entries.size(); });
    std::swap(rows_, leftovers_);
  }

  auto diagonals_of(const Row& row) const {
    return pattern_->columns_in(row.entries) |
           std::views::transform([shift = row.id + static_cast<LocalId>(selection_->columns.begin)](LocalId column) {
             return column - shift;
           });
  }

  /// Finds the diagonals that the rows lie on. Gives up past `most`, or if a row's columns do not ascend.
  bool find_diagonals(std::span<const Row> rows, Offset most) {
    diagonals_.clear();
    // NOLINTNEXTLINE(readability-use-anyofallof): the loop merges as it goes.
    for (const Row& row : rows) {
      const auto own = diagonals_of(row);
      if (own.size() == diagonals_.size() && differences(own) == 0) {
        continue;
      }
      if (std::ssize(own) > most || !std::ranges::is_sorted(own)) {
        return false;
      }
      merged_.resize(diagonals_.size() + own.size());
      merged_.erase(std::ranges::set_union(diagonals_, own, merged_.begin()).out, merged_.end());
      std::swap(diagonals_, merged_);
      if (std::ssize(diagonals_) > most) {
        return false;
      }
    }
    return true;
  }

  /// A count rather than an early exit, because that vectorizes.
  LocalId differences(const auto& own) const {
    LocalId count = 0;
    for (std::size_t k = 0; k < diagonals_.size(); ++k) {
      count += own[k] == diagonals_[k] ? 0 : 1;
    }
    return count;
  }

  bool add_runs(std::span<const Row> rows, Range reachable) {
    const Offset entries = entry_count(rows);
    // Runs may take a little more memory than listed columns would, since they need no gathers.
    const Offset most = entries * (block_bytes_ + 4) / (block_bytes_ * height_);
    if (std::ssize(rows) < height_ || entries == 0 || !find_diagonals(rows, most)) {
      return false;
    }
    const LocalId first = rows.front().id;
    if (first + diagonals_.front() < reachable.begin || Offset{first} + diagonals_.back() + height_ > reachable.end) {
      return false;
    }
    // Neighbouring slices of a grid share their diagonals, and so can share their indices.
    if (!std::ranges::equal(std::span(indices).subspan(last_diagonals_.begin, last_diagonals_.size()), diagonals_)) {
      last_diagonals_ = {.begin = std::ssize(indices), .end = std::ssize(indices) + std::ssize(diagonals_)};
      indices.append_range(diagonals_);
    }
    blocks_in_runs += std::ssize(diagonals_) * height_;
    add_slice(Slice::Kind::runs, rows, last_diagonals_.begin, std::ssize(diagonals_), first);
    return true;
  }

  void add_listed(std::span<const Row> rows, int height) {
    const Offset steps = rows.front().entries.size();
    LocalId lowest = steps == 0 ? 0 : std::numeric_limits<LocalId>::max();
    LocalId highest = 0;
    for (const Row& row : rows) {
      for (const LocalId column : pattern_->columns_in(row.entries)) {
        lowest = std::min(lowest, column);
        highest = std::max(highest, column);
      }
    }
    const bool is_narrow = height > 1 && highest - lowest <= std::numeric_limits<std::uint16_t>::max();
    const Offset first_index = std::ssize(indices);
    indices.resize(first_index + height + steps * height / (is_narrow ? 2 : 1));
    LocalId* const list = &indices[first_index];
    // Padding repeats a row or column that the slice really has, which is always safe to touch.
    const auto write = [&]<class Index>(Index* columns) {
      for (int lane = 0; lane < height; ++lane) {
        list[lane] = rows[lane < std::ssize(rows) ? lane : 0].id;
        const auto own = pattern_->columns_in(lane < std::ssize(rows) ? rows[lane].entries : Range{});
        for (Offset step = 0; step < steps; ++step) {
          columns[step * height + lane] =
              static_cast<Index>(own.empty() ? 0 : own[std::min(step, std::ssize(own) - 1)] - lowest);
        }
      }
    };
    if (is_narrow) {
      narrow_.resize(steps * height);
      write(narrow_.data());
      std::ranges::copy(std::as_bytes(std::span(narrow_)), reinterpret_cast<std::byte*>(list + height));
    } else {
      write(list + height);
    }
    const Slice::Kind kind = is_narrow           ? Slice::Kind::narrow
                             : height == height_ ? Slice::Kind::wide
                                                 : Slice::Kind::single;
    add_slice(kind, rows, first_index, steps, lowest - static_cast<LocalId>(selection_->columns.begin));
  }

  void add_slice(Slice::Kind kind, std::span<const Row> rows, Offset first_index, Offset steps, LocalId base) {
    slices.push_back({.first_block = blocks,
                      .first_index = first_index,
                      .kind = kind,
                      .rows = static_cast<int>(rows.size()),
                      .steps = static_cast<LocalId>(steps),
                      .base = base});
    for (int lane = 0; lane < height_; ++lane) {
      sources.push_back(lane < std::ssize(rows) ? rows[lane].entries : Range{});
    }
    // Rounding up keeps the next slice aligned.
    blocks += kind == Slice::Kind::single ? (steps + height_ - 1) / height_ * height_ : steps * height_;
  }

  const CsrPattern* pattern_;
  const Selection* selection_;
  int height_;
  Offset block_bytes_;
  Range last_diagonals_;
  std::vector<Row> rows_;
  std::vector<Row> leftovers_;
  Buffer<LocalId> diagonals_;
  Buffer<LocalId> merged_;
  Buffer<std::uint16_t> narrow_;
};

}  // namespace

std::vector<LocalId> thread_cuts(const CsrPattern& pattern) {
  const int parts = on_gpu ? 1 : thread_count(pattern.size() / 4);
  std::vector<LocalId> cuts;
  for (int part = 0; part < parts; ++part) {
    const Offset first_entry = even_share(pattern.size(), parts, part).begin;
    const auto row = std::ranges::lower_bound(pattern.offsets.host, first_entry) - pattern.offsets.host.begin();
    cuts.push_back(static_cast<LocalId>(row / window_rows * window_rows));
  }
  cuts.push_back(pattern.rows());
  return cuts;
}

SliceLayout::SliceLayout(const CsrPattern& pattern, const Selection& selection, std::span<const LocalId> cuts,
                         int slice_height, std::size_t block_bytes)
    : height(slice_height), rows(pattern.rows()), first_column(static_cast<LocalId>(selection.columns.begin)),
      is_triangle(selection.is_triangle), part_cuts(std::from_range, cuts), window_starts{0} {
  const int parts = static_cast<int>(cuts.size()) - 1;
  std::vector<Piece> pieces(parts);
  for_each_part("partita::lay_out_slices", parts, [&](int part) {
    const Range own{.begin = cuts[part], .end = cuts[part + 1]};
    LayoutBuilder builder(pattern, selection, height, block_bytes);
    builder.reserve(own);
    for (Offset first = own.begin; first < own.end; first += window_rows) {
      builder.add_window({.begin = first, .end = std::min(first + window_rows, own.end)},
                         is_triangle ? own : Range{.end = selection.columns.size()});
    }
    pieces[part] = std::move(builder);
  });

  Offset blocks_in_runs = 0;
  for (Offset earlier_indices = 0; Piece& piece : pieces) {
    for (Slice& slice : piece.slices) {
      slice.first_block += blocks;
      slice.first_index += earlier_indices;
    }
    window_starts.append_range(piece.window_ends |
                               std::views::transform(std::bind_front(std::plus{}, window_starts.back())));
    earlier_indices += std::ssize(piece.indices);
    blocks += piece.blocks;
    blocks_in_runs += piece.blocks_in_runs;
  }
  share_in_runs = blocks == 0 ? 0 : static_cast<double>(blocks_in_runs) / static_cast<double>(blocks);
  const auto all = [&](auto member) {
    return joined("slice layout",
                  std::vector(std::from_range, pieces | std::views::transform(member) | std::views::as_rvalue))
        .on_device();
  };
  slices = all(&Piece::slices);
  indices = all(&Piece::indices);
  sources = all(&Piece::sources);
}

}  // namespace partita::detail
