#include "galerkin_tiles.hpp"

#include <partita/core/pack.hpp>

#include <atomic>

namespace partita::detail {
namespace {

/// Past these, a tile's dense part of `P` is mostly zeros, or does not fit the cache.
constexpr std::size_t most_columns = 256;
constexpr std::size_t most_dense_entries = std::size_t{1} << 20U;

/// Finds the distinct columns in some rows of a matrix, in any order.
class ColumnFinder {
public:
  explicit ColumnFinder(const FactorPattern& matrix) : matrix_(matrix), marks_(matrix.columns(), absent) {}

  /// Valid until the next call.
  std::span<const LocalId> columns_in(const auto& rows) {
    found_.clear();
    const LocalId mark = calls_++;
    for (const LocalId row : rows) {
      for (const LocalId column : matrix_.columns_of(row)) {
        if (marks_[column] != mark) {
          marks_[column] = mark;
          found_.push_back(column);
        }
      }
    }
    return found_;
  }

private:
  FactorPattern matrix_;
  Buffer<LocalId> marks_;
  Buffer<LocalId> found_;
  LocalId calls_ = 0;
};

}  // namespace

std::optional<GalerkinTiles> GalerkinTiles::plan(const MatrixStructure& restriction, const FactorPattern& a,
                                                 const FactorPattern& p, const CsrPattern& product) {
  GalerkinTiles tiles;
  tiles.own_rows_ = a.own_rows;
  tiles.ghost_rows_of_p_.assign_range(restriction.columns.ghost_nodes() |
                                      std::views::transform([ids = a.ghost_rows->columns().map(Memory::host)](
                                                                GlobalId node) { return ids.local_node(node); }));
  // A column of `P` stands for a row of the product, which fails for a ghost of an own node.
  const Partition& coarse = p.ghost_rows->columns();
  const auto is_own = [ids = coarse.map(Memory::host)](GlobalId node) { return ids.own_node(node) != absent; };
  if (a.rows() / 3 < product.rows() || std::cmp_greater(product.longest_row(), 2 * most_columns) ||
      std::ranges::any_of(coarse.ghost_nodes(), is_own) || std::ranges::contains(tiles.ghost_rows_of_p_, absent)) {
    return std::nullopt;
  }

  const auto members = group<LocalId>(p.columns(), a.rows(), [&](Range rows, const auto& emit) {
    for (auto fine = static_cast<LocalId>(rows.begin); fine < rows.end; ++fine) {
      if (const auto columns = p.columns_of(tiles.row_of_p(fine)); !columns.empty()) {
        emit(columns.front(), fine);
      }
    }
  });
  const int parts = thread_count(a.offsets[a.own_rows], p.rows());
  tiles.lists_.resize(parts);
  std::atomic<bool> suits = true;
  for_each_part("partita::plan_tiles", parts, [&](int part) {
    ColumnFinder in_a(a);
    ColumnFinder in_p(p);
    Jagged<LocalId> lists;
    for (auto [k, end] = even_share(members.size(), parts, part); k < end && suits; ++k) {
      const auto neighbours = in_a.columns_in(members[k]);
      const auto columns = in_p.columns_in(neighbours);
      if (columns.size() > most_columns || neighbours.size() * columns.size() > most_dense_entries) {
        suits = false;
      }
      for (const auto list : {members[k], neighbours, columns}) {
        lists.push_back(list);
      }
      lists.push_back(
          in_p.columns_in(members[k] | std::views::transform([&](LocalId fine) { return tiles.row_of_p(fine); })));
    }
    tiles.lists_[part] = std::move(lists);
  });
  return suits ? std::optional(std::move(tiles)) : std::nullopt;
}

/// One thread's scratch.
template <class T> class GalerkinTiles::Kernel {
public:
  Kernel(const GalerkinTiles& tiles, const LocalFactor<T>& a, const LocalFactor<T>& p)
      : tiles_(&tiles), a_(&a), p_(&p), dense_row_of_(p.rows()), sum_row_of_(p.columns()),
        slot_of_(p.columns(), absent) {}

  /// Adds the tile's share of the product's `rows`.
  void add(const Tile& tile, const CsrPattern& pattern, Range rows, T* values) {
    std::ranges::for_each(tile.fine_rows, [&](LocalId fine) { a_->prefetch(fine); });
    const int packs = (static_cast<int>(tile.columns.size()) + V::width - 1) / V::width;
    spread_out(tile, packs * V::width);
    for (int first = 0; first < packs; first += most_packs) {
      [&]<int... K>(std::integer_sequence<int, K...>) {
        ((std::min(packs - first, most_packs) == K + 1 ? add_strip<K + 1>(tile.fine_rows, first * V::width) : void()),
         ...);
      }(std::make_integer_sequence<int, most_packs>{});
    }

    for (const LocalId row : tile.coarse_rows) {
      const T* const sums = sums_.data() + sum_row_of_[row];
      const Range entries = rows.contains(row) ? pattern.row(row) : Range{};
      for (Offset k = entries.begin; k < entries.end; ++k) {
        values[k] += sums[slot_of_[pattern.indices.host[k]]];
      }
    }
    std::ranges::for_each(tile.columns, [&](LocalId column) { slot_of_[column] = absent; });
  }

private:
  using V = Pack<T, simd_bytes / sizeof(T)>;

  /// The sums of this many stay in registers.
  static constexpr int most_packs = 10;

  /// Makes the neighbours' rows of `P` dense, and zeroes the sums.
  void spread_out(const Tile& tile, int width) {
    for (LocalId slot = 0; const LocalId column : tile.columns) {
      slot_of_[column] = slot++;
    }
    dense_.assign(tile.neighbours.size() * width / V::width, V());
    T* const dense = reinterpret_cast<T*>(dense_.data());
    for (LocalId start = 0; const LocalId neighbour : tile.neighbours) {
      const FactorRow<T> row = p_->row(neighbour);
      for (const T* value = row.values; const LocalId column : row.columns) {
        dense[start + slot_of_[column]] += *value++;
      }
      dense_row_of_[neighbour] = std::exchange(start, start + width);
    }
    // Before each row of sums lies a zero, for the slot `absent`.
    const int stride = V::width + width;
    sums_.assign(tile.coarse_rows.size() * stride, 0);
    for (Offset start = V::width; const LocalId row : tile.coarse_rows) {
      sum_row_of_[row] = std::exchange(start, start + stride);
    }
  }

  template <int Packs> void add_strip(std::span<const LocalId> fine_rows, int first) {

    const LocalId* const dense_row_of = dense_row_of_.data();
    const T* const dense = reinterpret_cast<const T*>(dense_.data()) + first;
    for (const LocalId fine : fine_rows) {
      std::array<V, Packs> product{};
      const FactorRow<T> left = a_->row(fine);
      for (const T* value = left.values; const LocalId neighbour : left.columns) {
        const V factor = *value++;
        const T* const right = dense + dense_row_of[neighbour];
#pragma GCC unroll 10
        for (int k = 0; k < Packs; ++k) {
          product[k] = multiply_add(factor, V::load(right + k * V::width), product[k]);
        }
      }
      const FactorRow<T> weights = p_->row(tiles_->row_of_p(fine));
      for (const T* value = weights.values; const LocalId row : weights.columns) {
        const V weight = *value++;
        T* const sums = sums_.data() + sum_row_of_[row] + first;
#pragma GCC unroll 10
        for (int k = 0; k < Packs; ++k) {
          multiply_add(weight, product[k], V::load(sums + k * V::width)).store(sums + k * V::width);
        }
      }
    }
  }

  const GalerkinTiles* tiles_;
  const LocalFactor<T>* a_;
  const LocalFactor<T>* p_;
  Buffer<LocalId> dense_row_of_;
  Buffer<Offset> sum_row_of_;
  Buffer<LocalId> slot_of_;
  /// In packs, for their alignment.
  std::vector<V> dense_;
  Buffer<T> sums_;
};

/// Each thread owns some rows of the product, so both neighbours compute a tile that lies between them.
template <std::floating_point T>
void GalerkinTiles::multiply(const LocalFactor<T>& a, const LocalFactor<T>& p, const CsrPattern& pattern,
                             T* values) const {
  const int parts = static_cast<int>(lists_.size());
  for_each_part("partita::multiply_tiles", parts, [&](int part) {
    const Range rows = even_share(pattern.rows(), parts, part);
    std::fill(values + pattern.offsets.host[rows.begin], values + pattern.offsets.host[rows.end], 0);
    Kernel<T> kernel(*this, a, p);
    for (const Jagged<LocalId>& lists : lists_) {
      for (Offset k = 0; k < lists.size(); k += 4) {
        const Tile tile{
            .fine_rows = lists[k], .neighbours = lists[k + 1], .columns = lists[k + 2], .coarse_rows = lists[k + 3]};
        if (std::ranges::any_of(tile.coarse_rows, [&](LocalId row) { return rows.contains(row); })) {
          kernel.add(tile, pattern, rows, values);
        }
      }
    }
  });
}

template void GalerkinTiles::multiply(const LocalFactor<float>&, const LocalFactor<float>&, const CsrPattern&,
                                      float*) const;
template void GalerkinTiles::multiply(const LocalFactor<double>&, const LocalFactor<double>&, const CsrPattern&,
                                      double*) const;

}  // namespace partita::detail
