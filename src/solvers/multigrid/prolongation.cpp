#include "prolongation.hpp"

#include "../../sparse/row_collector.hpp"
#include "aggregation.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <Eigen/Core>

namespace partita::detail {
namespace {

template <class T> using ByRows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// For the modes `B` on each aggregate, the square matrices that make `Q = B basis` orthonormal and `B = Q coarse`.
/// A mode that depends on the earlier ones there, as on a small aggregate, gets a zero column in `Q`.
template <Scalar T> struct Pieces {
  Pieces(const Aggregates& aggregates, int size, const Modes<T>& modes)
      : basis(Offset{aggregates.count} * modes.count * modes.count), coarse(basis.size()) {
    const auto members =
        group<LocalId>(aggregates.count, std::ssize(aggregates.of_node), [&](Range nodes, const auto& emit) {
          for (auto node = static_cast<LocalId>(nodes.begin); node < nodes.end; ++node) {
            if (aggregates.of_node[node] != absent) {
              emit(aggregates.of_node[node], node);
            }
          }
        });
    const int m = modes.count;
    for_each_range("partita::orthonormalize_modes", aggregates.count, [&](Range range) {
      std::vector<T> storage;
      for (Offset k = range.begin; k < range.end; ++k) {
        storage.resize(members[k].size() * size * m);
        auto q = Eigen::MatrixX<T>::Map(storage.data(), std::ssize(members[k]) * size, m);
        for (const auto [place, node] : std::views::enumerate(members[k])) {
          q.middleRows(place * size, size) = ByRows<T>::Map(&modes.values[Offset{node} * size * m], size, m);
        }
        orthonormalize(q, ByRows<T>::Map(&basis[k * m * m], m, m), ByRows<T>::Map(&coarse[k * m * m], m, m));
      }
    });
  }

  Buffer<T> basis;
  Buffer<T> coarse;

private:
  /// Modified Gram-Schmidt.
  static void orthonormalize(Eigen::Map<Eigen::MatrixX<T>> q, Eigen::Map<ByRows<T>> to_q,
                             Eigen::Map<ByRows<T>> from_q) {
    const Real<T> negligible = std::sqrt(std::numeric_limits<Real<T>>::epsilon());
    to_q.setIdentity();
    from_q.setZero();
    for (Eigen::Index j = 0; j < q.cols(); ++j) {
      const Real<T> before = q.col(j).norm();
      for (Eigen::Index i = 0; i < j; ++i) {
        from_q(i, j) = q.col(i).dot(q.col(j));
        q.col(j) -= from_q(i, j) * q.col(i);
        to_q.col(j) -= from_q(i, j) * to_q.col(i);
      }
      const Real<T> length = q.col(j).norm();
      const Real<T> factor = length > negligible * before ? 1 / length : 0;
      from_q(j, j) = factor > 0 ? length : 0;
      q.col(j) *= factor;
      to_q.col(j) *= factor;
    }
  }
};

/// Computes `(I - weight D^-1 A) B`, split by the aggregates that its terms come from, in each aggregate's basis.
/// All arrays cover ghosts too.
template <Scalar T> struct Smoothing {
  const Couplings<T>* couplings;
  std::span<const LocalId> aggregate_of;
  std::span<const T> modes;
  std::span<const T> bases;
  int mode_count;
  Real<T> weight;

  /// `Size` and `Count` are the size of a node and the number of modes, or zero for any.
  template <int Size, int Count> CsrMatrix<T> run(LocalId columns) const {
    const BlockShape block{.rows = couplings->size, .columns = mode_count};
    const CsrPattern& pattern = couplings->pattern;
    const int parts = thread_count(pattern.size() * block.rows, columns);
    const PatternSize size{.rows = pattern.rows(), .columns = columns, .entries = pattern.size() / 2 + pattern.rows()};
    std::vector<Buffer<T>> pieces(parts);
    const CsrPattern result = collect_pattern(
        "partita::smooth_prolongation", parts, size, [&](int part, Range rows, RowCollector& collector) {
          Buffer<T> sums(Offset{columns} * block.size(), T{});
          Buffer<T> values;
          values.reserve(size.entries / parts * block.size());
          for (auto row = static_cast<LocalId>(rows.begin); row < rows.end; ++row) {
            if (aggregate_of[row] != absent) {
              const auto aggregates =
                  collector.collect(row, [&](const auto& add) { sum_row<Size, Count>(row, sums.data(), add); });
              values.resize(collector.indices.size() * block.size());
              finish_row<Size, Count>(row, aggregates, sums.data(),
                                      std::span(values).last(aggregates.size() * block.size()).data());
            }
          }
          pieces[part] = std::move(values);
        });
    return {.pattern = result, .block = block, .values = joined("matrix", std::move(pieces)).on_device()};
  }

private:
  /// Adds the row of `A B` to the `sums` of the aggregates that it names to `add`.
  template <int Size, int Count> void sum_row(LocalId row, T* sums, const auto& add) const {
    const int size = Size != 0 ? Size : couplings->size;
    const int m = Count != 0 ? Count : mode_count;
    const CsrPattern& pattern = couplings->pattern;
    const LocalId home = aggregate_of[row];
    add(home);
    for (Offset k = pattern.row(row).begin, end = pattern.row(row).end; k < end; ++k) {
      const LocalId node = pattern.indices.host[k];
      const bool is_strong = couplings->is_strong(couplings->template strength<Size>(row, k));
      // NOLINTNEXTLINE(readability-implicit-bool-conversion): a branch would be unpredictable.
      const bool spreads = is_strong & (aggregate_of[node] != absent);
      const LocalId aggregate = spreads ? aggregate_of[node] : home;
      add(aggregate);
      add_product<Size, Size, Count>(&couplings->values[k * size * size], &modes[Offset{node} * size * m],
                                     &sums[Offset{aggregate} * size * m], size, size, m);
    }
  }

  /// Turns those sums into the row's `blocks`, and zeroes them.
  template <int Size, int Count>
  void finish_row(LocalId row, std::span<const LocalId> aggregates, T* sums, T* blocks) const {
    const int size = Size != 0 ? Size : couplings->size;
    const int m = Count != 0 ? Count : mode_count;
    for (const LocalId aggregate : aggregates) {
      T* const sum = &sums[Offset{aggregate} * size * m];
      for (int i = 0; i < size; ++i) {
        const T entry = couplings->diagonal[Offset{row} * size + i];
        const T factor = entry == T{} ? T{} : -weight / entry;
        for (int j = 0; j < m; ++j) {
          sum[i * m + j] = times(factor, sum[i * m + j]) +
                           (aggregate == aggregate_of[row] ? modes[(Offset{row} * size + i) * m + j] : T{});
        }
      }
      std::fill_n(blocks, size * m, T{});
      add_product<Size, Count, Count>(sum, &bases[Offset{aggregate} * m * m], blocks, size, m, m);
      std::fill_n(sum, size * m, T{});
      blocks += size * m;
    }
  }

  /// `c += a b` for blocks stored by rows.
  template <int Rows, int Inner, int Columns>
  static void add_product(const T* a, const T* b, T* c, int rows, int inner, int columns) {
    const auto map = []<int Height, int Width>(auto* data, int height, int width) {
      using Block =
          Eigen::Matrix<T, Height != 0 ? Height : Eigen::Dynamic, Width != 0 ? Width : Eigen::Dynamic, Eigen::RowMajor>;
      return Block::Map(data, height, width);
    };
    map.template operator()<Rows, Columns>(c, rows, columns) +=
        map.template operator()<Rows, Inner>(a, rows, inner)
            .lazyProduct(map.template operator()<Inner, Columns>(b, inner, columns));
  }
};

/// Scalar problems have a kernel of their own, and so has elasticity with its six rigid-body modes.
template <Scalar T> CsrMatrix<T> smooth(const Smoothing<T>& smoothing, LocalId columns) {
  const BlockShape shape{.rows = smoothing.couplings->size, .columns = smoothing.mode_count};
  if constexpr (!is_complex<T>) {
    if (shape == BlockShape{}) {
      return smoothing.template run<1, 1>(columns);
    }
    if (shape == BlockShape{.rows = 3, .columns = 6}) {
      return smoothing.template run<3, 6>(columns);
    }
  }
  return smoothing.template run<0, 0>(columns);
}

/// The own values, `width` per node, followed by those of the ghosts.
template <Plain T> Buffer<T> with_ghost_values(const Partition& partition, Buffer<T> values, int width) {
  const std::size_t own = values.size();
  values.resize(own + partition.ghost_nodes().size() * width);
  partition.forest().broadcast({values, width}, {std::span(values).subspan(own), width});
  return values;
}

}  // namespace

template <Scalar T>
Prolongation<T> smoothed_prolongation(const PartitionedSparseMatrix<T>& a, const Modes<T>& modes, double threshold,
                                      double weight) {
  const Phase phase("prolongation");
  const Couplings<T> couplings(a, threshold);
  Aggregates aggregates = aggregate(couplings);
  Pieces<T> pieces(aggregates, couplings.size, modes);

  const GlobalId first = exclusive_sum(a.comm(), GlobalId{aggregates.count});
  const auto global =
      aggregates.of_node | std::views::transform([&](LocalId own) { return own == absent ? absent : first + own; });
  const Buffer<GlobalId> ids = with_ghost_values<GlobalId>(a.columns(), {std::from_range, global}, 1);
  const auto ghost_ids = std::span(ids).subspan(aggregates.of_node.size());
  Buffer<GlobalId> ghosts(std::from_range, ghost_ids | std::views::filter([](GlobalId id) { return id != absent; }));
  sort_and_deduplicate(ghosts);
  const Partition coarse = Partition::from_count(a.comm(), aggregates.count).with_ghosts(ghosts);
  aggregates.of_node.append_range(
      ghost_ids | std::views::transform([map = coarse.map(Memory::host)](GlobalId id) { return map.local_node(id); }));

  const Buffer<T> local_modes = with_ghost_values(a.columns(), modes.values, couplings.size * modes.count);
  const Buffer<T> bases = with_ghost_values(coarse, std::move(pieces.basis), modes.count * modes.count);
  const Smoothing<T> smoothing{.couplings = &couplings,
                               .aggregate_of = aggregates.of_node,
                               .modes = local_modes,
                               .bases = bases,
                               .mode_count = modes.count,
                               .weight = static_cast<Real<T>>(weight)};
  CsrMatrix<T> local = agree(a.comm(), [&] { return smooth(smoothing, coarse.local_size()); });
  return {.matrix = {a.rows(), coarse.with_block_size(modes.count), std::move(local)},
          .coarse_modes = {.count = modes.count, .values = std::move(pieces.coarse)}};
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template Prolongation<T> smoothed_prolongation(const PartitionedSparseMatrix<T>&, const Modes<T>&, double, double);
PARTITA_FOR_EACH_DOUBLE(PARTITA_INSTANTIATE)

}  // namespace partita::detail
