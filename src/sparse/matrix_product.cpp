#include <partita/sparse/matrix_product.hpp>

#include "galerkin_tiles.hpp"
#include "row_accumulator.hpp"
#include "row_collector.hpp"

#include <partita/core/profile.hpp>

#include <numeric>

namespace partita {
namespace {

using detail::FactorRow;
using detail::GalerkinTiles;
using detail::GhostRows;
using detail::LocalFactor;

/// Where the rows of a product go, from any thread.
template <Scalar T> struct RowSink {
  /// Whether the pattern is still to be found.
  bool is_first;
  /// Given the sorted columns if `is_first`, returns a lasting copy of them, and the place for their blocks.
  std::function<std::pair<std::span<const LocalId>, T*>(int part, LocalId row, std::span<const LocalId> found)> open;
};

template <Scalar T, int Lanes>
void multiply_rows(std::span<const LocalFactor<T>> factors, int part, Range rows, const RowSink<T>& sink) {
  using V = PackOf<T, Lanes>;
  const BlockShape left = factors.front().block;
  const int width = factors.back().block.columns;
  const bool has_middle = factors.size() == 3;
  detail::RowAccumulator<T, V> middle(has_middle ? factors[1].columns() : 0, factors[1].block);
  detail::RowAccumulator<T, V> last(factors.back().columns(), factors.back().block);
  Buffer<V> packed(left.columns);
  for (auto row = static_cast<LocalId>(rows.begin); row < rows.end; ++row) {
    const FactorRow<T> first = factors.front().row(row);
    std::pair<std::span<const LocalId>, T*> target;
    for (int top = 0; top < left.rows; top += Lanes) {
      const int lanes = std::min(Lanes, left.rows - top);
      const auto own_block = [&](Offset k) {
        const T* const block = first.values + k * left.size() + Offset{top} * left.columns;
        for (int j = 0; j < left.columns; ++j) {
          packed[j] = V::generate([&](int lane) { return block[std::min(lane, lanes - 1) * left.columns + j]; });
        }
        return packed.data();
      };
      const auto add_to_last = [&](const auto& blocks, std::span<const LocalId> its_rows) {
        sink.is_first ? last.template add<true>(blocks, factors.back(), its_rows)
                      : last.template add<false>(blocks, factors.back(), its_rows);
      };
      if (has_middle) {
        middle.template add<true>(own_block, factors[1], first.columns);
        const std::span<const LocalId> reached = middle.touched();
        add_to_last([&](Offset k) { return middle.sums_at(reached[k]); }, reached);
        middle.clear(reached);
      } else {
        add_to_last(own_block, first.columns);
      }
      if (top == 0) {
        detail::sort_columns(last.touched());
        target = sink.open(part, row, last.touched());
      }
      for (T* block = target.second + Offset{top} * width; const LocalId column : target.first) {
        for (int lane = 0; lane < lanes; ++lane) {
          for (int j = 0; j < width; ++j) {
            block[lane * width + j] = last.sums_at(column)[j][lane];
          }
        }
        block += left.rows * width;
      }
      last.clear(target.first);
    }
  }
}

template <Scalar T> int part_count(std::span<const LocalFactor<T>> factors) {
  const LocalFactor<T>& left = factors.front();
  return thread_count(left.offsets[left.own_rows] * left.block.size());
}

template <Scalar T> void multiply_locally(std::span<const LocalFactor<T>> factors, const RowSink<T>& sink) {
  constexpr int lanes = is_complex<T> ? 1 : std::min<int>(8, simd_bytes / sizeof(T));
  const int parts = part_count(factors);
  for_each_part("partita::multiply_matrices", parts, [&](int part) {
    const Range rows = even_share(factors.front().own_rows, parts, part);
    factors.front().block.rows == 1 ? multiply_rows<T, 1>(factors, part, rows, sink)
                                    : multiply_rows<T, lanes>(factors, part, rows, sink);
  });
}

/// The pattern and the values of a product, in one sweep.
template <Scalar T> CsrMatrix<T> multiply_anew(std::span<const LocalFactor<T>> factors, BlockShape block) {
  // Each thread fills pages of its own, which are joined once their sizes are known.
  struct Page {
    LocalId first_row;
    Buffer<LocalId> indices{};
    Buffer<T> values{};
  };
  constexpr std::size_t page_blocks = std::size_t{1} << 15U;
  std::vector<std::vector<Page>> pages(part_count(factors));
  const HostArray<Offset> offsets("row offsets", Offset{factors.front().own_rows} + 1, 0);
  const auto open = [&](int part, LocalId row, std::span<const LocalId> found) {
    if (pages[part].empty() || pages[part].back().indices.size() + found.size() > page_blocks) {
      pages[part].emplace_back(row).values.reserve(page_blocks * block.size());
    }
    Page& page = pages[part].back();
    page.indices.append_range(found);
    page.values.resize(page.indices.size() * block.size());
    offsets[row + 1] = std::ssize(found);
    return std::pair(std::span<const LocalId>(page.indices).last(found.size()),
                     page.values.data() + page.values.size() - found.size() * block.size());
  };
  multiply_locally<T>(factors, {.is_first = true, .open = open});

  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  const HostArray<LocalId> indices("columns", offsets.span().back());
  const HostArray<T> values("matrix", indices.size() * block.size());
  for_each_part("partita::join_pages", static_cast<int>(pages.size()), [&](int part) {
    for (const Page& page : pages[part]) {
      std::ranges::copy(page.indices, indices.data() + offsets[page.first_row]);
      std::ranges::copy(page.values, values.data() + offsets[page.first_row] * block.size());
    }
  });
  return {.pattern = {.columns = factors.back().columns(), .offsets = Mirrored(offsets), .indices = Mirrored(indices)},
          .block = block,
          .values = values.on_device()};
}

}  // namespace

template <Scalar T> struct MatrixProduct<T>::Plan {
  /// Collective.
  std::vector<LocalFactor<T>> gather(Factors factors) const {
    std::vector<LocalFactor<T>> local;
    for (std::size_t k = 0; k < factors.size(); ++k) {
      local.emplace_back(*factors[k], k == 0 ? nullptr : &ghost_rows[k - 1]);
    }
    return local;
  }

  /// Overwrites the values of the known pattern.
  void multiply(std::span<const LocalFactor<T>> local, View<T> target) const {
    overwrite_from(Memory::host, target, [&](T* values) {
      if constexpr (!is_complex<T>) {
        if (std::exchange(may_have_tiles, false)) {
          tiles = GalerkinTiles::plan(structures.front(), local[1], local[2], pattern);
        }
        if (tiles) {
          return tiles->multiply(local[1], local[2], pattern, values);
        }
      }
      const auto open = [&, size = local.front().block.rows * local.back().block.columns](int, LocalId row,
                                                                                          std::span<const LocalId>) {
        return std::pair(pattern.columns_in(pattern.row(row)), values + pattern.row(row).begin * size);
      };
      multiply_locally<T>(local, {.is_first = false, .open = open});
    });
  }

  std::vector<MatrixStructure> structures;
  std::vector<GhostRows> ghost_rows;
  /// The result's pattern, before its unused ghost columns were dropped.
  CsrPattern pattern;
  /// Tiles pay only for a product that is repeated, so they are planned then.
  mutable bool may_have_tiles = false;
  mutable std::optional<GalerkinTiles> tiles;
};

template <Scalar T>
MatrixProduct<T>::MatrixProduct(Factors factors, bool is_galerkin) : result_(first_product(factors, is_galerkin)) {}

template <Scalar T> PartitionedSparseMatrix<T> MatrixProduct<T>::first_product(Factors factors, bool is_galerkin) {
  const Phase phase("matrix product set-up");
  const auto plan = std::make_shared<Plan>();
  const Matrix& left = *factors.front();
  plan->structures.push_back(left.structure());
  for (const Matrix* right : factors.subspan(1)) {
    const Partition wanted = plan->ghost_rows.empty() ? left.columns() : plan->ghost_rows.back().columns();
    require_same_own_ids(wanted, "a factor's columns", right->rows(), "the next one's rows");
    if (wanted.block_size() != right->block().rows) {
      throw Error("a factor's columns come in blocks of {}, but the next one's rows in blocks of {}",
                  wanted.block_size(), right->block().rows);
    }
    plan->ghost_rows.emplace_back(wanted, right->columns(), right->pattern());
    plan->structures.push_back(right->structure());
  }

  const std::vector<LocalFactor<T>> local = plan->gather(factors);
  const BlockShape block{.rows = left.block().rows, .columns = factors.back()->block().columns};
  const CsrMatrix<T> product = agree(left.comm(), [&] { return multiply_anew<T>(local, block); });
  plan->pattern = product.pattern;
  plan->may_have_tiles = is_galerkin && left.block() == BlockShape{};
  plan_ = plan;
  const auto [columns, pattern] = detail::without_unused_ghosts(plan->ghost_rows.back().columns(), plan->pattern);
  return {left.rows(), columns, {.pattern = pattern, .block = block, .values = product.values}};
}

template <Scalar T> void MatrixProduct<T>::update(Factors factors) {
  const Phase phase("matrix product");
  if (!std::ranges::equal(factors, plan_->structures, {}, &Matrix::structure) ||
      std::ssize(result_.values()) !=
          plan_->pattern.size() * factors.front()->block().rows * factors.back()->block().columns) {
    throw LocalError("this product was planned for matrices of other patterns");
  }
  const std::vector<LocalFactor<T>> local = plan_->gather(factors);
  result_.write_values([&](View<T> target) { plan_->multiply(local, target); });
}

#define PARTITA_INSTANTIATE(T) template class MatrixProduct<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
