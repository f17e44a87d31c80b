#include "hierarchy.hpp"

#include "prolongation.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/sparse/transpose.hpp>

namespace partita::detail {
namespace {

constexpr int lanczos_steps = 8;

template <Scalar T> Modes<T> interleaved(const Partition& rows, std::span<const PartitionedVector<T>> vectors) {
  require_same(rows.comm(), std::ssize(vectors), "the number of modes");
  Modes<T> modes{.count = narrow<int>(vectors.size(), "the number of modes"),
                 .values = Buffer<T>(vectors.size() * rows.own_size())};
  for (const auto [j, vector] : std::views::enumerate(vectors)) {
    require_same_own_ids(rows, "the matrix's rows", vector.partition(), "a mode");
    const double largest = norm_inf(vector);
    if (!std::isfinite(largest) || (largest == 0 && rows.global_size() > 0)) {
      throw Error("mode {} is zero or not finite", j);
    }
    for (Offset k = j; const T value : vector.own_values()) {
      modes.values[std::exchange(k, k + modes.count)] = value / static_cast<Real<T>>(largest);
    }
  }
  return modes;
}

/// The same nodes on fewer ranks, if they are spread too thinly or have hardly coarsened. Each run of consecutive
/// ranks hands its nodes to its first.
std::optional<Partition> gathered(const Partition& coarse, const Partition& fine, const AmgOptions& options) {
  const Communicator& comm = coarse.comm();
  const GlobalId busy = all_reduce(comm, coarse.own_size() > 0 ? 1 : 0, Op::sum);
  const bool has_stalled = 3 * coarse.nodes().global_size() > 2 * fine.nodes().global_size();
  const GlobalId wanted =
      std::max<GlobalId>(1, std::min(coarse.global_size() / options.rows_per_rank, has_stalled ? busy / 4 : busy));
  if (2 * wanted > busy) {
    return std::nullopt;
  }
  const Offset run = even_share_of(comm.size(), wanted, comm.rank());
  const std::vector<int> colours(coarse.nodes().own_size(),
                                 static_cast<int>(even_share(comm.size(), wanted, run).begin));
  return partition_by_colour(coarse, colours);
}

template <Scalar T> double smallest_nonzero(const PartitionedVector<T>& x) {
  PartitionedVector<Real<T>> sizes(x.partition());
  transform(
      sizes,
      KOKKOS_LAMBDA(T entry) { return entry == T{} ? std::numeric_limits<Real<T>>::infinity() : std::abs(entry); }, x);
  return min(sizes);
}

}  // namespace

template <Scalar T>
Hierarchy<T>::Hierarchy(const Matrix& a, std::span<const PartitionedVector<T>> given, const AmgOptions& options) {
  Modes<T> modes = given.empty() ? interleaved<T>(a.rows(), constant_modes<T>(a.rows())) : interleaved(a.rows(), given);
  for (const Matrix* fine = &a; fine->rows().global_size() > options.coarsest_rows; fine = &steps.back().coarse()) {
    const double eigenvalue = estimate_spectrum(*fine, lanczos_steps).highest;
    auto [prolongation, coarse_modes] =
        smoothed_prolongation(*fine, modes, options.strength_threshold, 1.4 / eigenvalue);
    Matrix restriction = adjoint(prolongation);
    MatrixProduct<T> product(restriction, *fine, prolongation, FirstIsAdjointOfLast{});
    Coarsening<T>& step =
        steps.emplace_back(eigenvalue, std::move(prolongation), std::move(restriction), std::move(product));
    modes = std::move(coarse_modes);

    const Matrix& spread = step.product.result();
    if (const auto rows = gathered(spread.rows(), fine->rows(), options)) {
      const MatrixRedistribution plan(spread, *rows, *rows);
      const Redistribution& vectors =
          step.gathering.emplace(Redistribution(spread.rows(), *rows), plan, plan(spread)).vectors;
      Buffer<T> moved(Offset{rows->own_size()} * modes.count);
      vectors.forest().broadcast({modes.values, modes.count * modes.count}, {moved, modes.count * modes.count});
      modes.values = std::move(moved);
    }
  }
  const Partition& last = matrix(steps.size(), a).rows();
  to_root.emplace(last,
                  Partition::on_one_rank(a.comm(), last.nodes().global_size()).with_block_size(last.block_size()));
  finish(a);
}

template <Scalar T> void Hierarchy<T>::refresh(const Matrix& a) {
  for (const Matrix* fine = &a; Coarsening<T>& step : steps) {
    step.largest_eigenvalue = estimate_spectrum(*fine, lanczos_steps).highest;
    step.product.update(step.restriction, *fine, step.prolongation);
    if (step.gathering) {
      step.gathering->matrices.update(step.product.result(), step.gathering->matrix);
    }
    fine = &step.coarse();
  }
  finish(a);
}

template <Scalar T> void Hierarchy<T>::finish(const Matrix& a) {
  const Communicator& comm = a.comm();
  const Matrix& last = matrix(steps.size(), a);
  const Offset size = comm.is_root() ? last.rows().global_size() : 0;
  Eigen::MatrixX<Promoted<T>> dense = Eigen::MatrixX<Promoted<T>>::Zero(size, size);
  for (const auto& [row, column, value] : gather<Triplet<T>>(comm, last.own_triplets()).items) {
    dense(row, column) = value;
  }
  // Each coarsening shrinks the entries, but not their rounding errors.
  coarsest.factorize(dense, steps.empty() ? 2e-15 : 2e-11);

  // A coarse unknown has unit length, so its diagonal entry is a Rayleigh quotient of the first level.
  largest = norm_inf(a.diagonal());
  smallest = broadcast(comm, coarsest.smallest_pivot());
  for (std::size_t level = 0; level <= steps.size(); ++level) {
    smallest = std::min(smallest, smallest_nonzero(matrix(level, a).diagonal()));
  }
}

#define PARTITA_INSTANTIATE(T) template struct Hierarchy<T>;
PARTITA_FOR_EACH_DOUBLE(PARTITA_INSTANTIATE)

}  // namespace partita::detail
