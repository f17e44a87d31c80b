#include <partita/solvers/multigrid/amg.hpp>

#include "../square.hpp"
#include "v_cycle.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <variant>

namespace partita {
namespace {

/// Rounding a level's matrix disturbs the cycle by the precision times the root of the condition number (McCormick,
/// Benzaken and Tamstorf, 2021), as long as the coarser ones were computed before that rounding.
constexpr double most_condition_in_single = 1e8;

const AmgOptions& validated(const Communicator& comm, const AmgOptions& options) {
  const std::uint64_t digest = hash_of(options.smoother_degree, options.coarsest_rows, options.rows_per_rank,
                                       std::to_underlying(options.precision), options.strength_threshold >= 0);
  require_same(comm, static_cast<std::int64_t>(digest >> 40U), "the digest of the multigrid options");
  if (!(options.strength_threshold >= 0) || options.smoother_degree < 1 || options.rows_per_rank < 1 ||
      options.coarsest_rows < 1 || options.coarsest_rows > 5000) {
    throw Error(
        "multigrid needs a threshold of at least 0, a positive degree and rows per rank, and 1 to 5000 coarsest rows");
  }
  return options;  // NOLINT(bugprone-return-const-ref-from-parameter): it is copied at once.
}

template <Scalar T> AmgSummary::Level size_of(const PartitionedSparseMatrix<T>& a) {
  return {.rows = a.rows().global_size(),
          .entries = a.entry_count(),
          .ranks = all_reduce(a.comm(), a.rows().own_size() > 0 ? 1 : 0, Op::sum)};
}

double complexity(const AmgSummary& summary, auto size) {
  const auto sizes = summary.levels | std::views::transform(size);
  return sizes.front() == 0 ? 1 : std::ranges::fold_left(sizes, 0.0, std::plus{}) / static_cast<double>(sizes.front());
}

}  // namespace

double AmgSummary::grid_complexity() const { return complexity(*this, &Level::rows); }
double AmgSummary::operator_complexity() const { return complexity(*this, &Level::entries); }

std::string to_string(const AmgSummary& summary) {
  std::string text = compose("{:>5} {:>12} {:>14} {:>7} {:>6}\n", "level", "rows", "entries", "per row", "ranks");
  for (const auto [index, level] : std::views::enumerate(summary.levels)) {
    text += compose("{:>5} {:>12} {:>14} {:>7} {:>6}\n", index, level.rows, level.entries,
                    level.entries / std::max<GlobalId>(level.rows, 1), level.ranks);
  }
  return text + compose("grid complexity {:.2f}, operator complexity {:.2f}, {} precision\n", summary.grid_complexity(),
                        summary.operator_complexity(), summary.is_single_precision ? "single" : "double");
}

namespace detail {

/// Multigrid for matrices of `double` or its complex form. Those in single precision are converted.
template <Scalar T> struct Multigrid {
  using Matrix = PartitionedSparseMatrix<T>;

  Multigrid(const Matrix& a, std::span<const PartitionedVector<T>> modes, const AmgOptions& given)
      : options(validated(a.comm(), given)), structure(a.structure()), levels{size_of(a)},
        hierarchy(square(a), modes, options) {
    for (const Coarsening<T>& step : hierarchy.steps) {
      levels.push_back(size_of(step.coarse()));
    }
    load(a);
  }

  void load(const Matrix& a) {
    const bool is_safe = hierarchy.largest <= most_condition_in_single * hierarchy.smallest && !hierarchy.steps.empty();
    const auto load_as = [&]<class Cycle>(std::type_identity<Cycle>) {
      auto* const known = std::get_if<Cycle>(&cycle);
      (known != nullptr ? *known : cycle.template emplace<Cycle>(hierarchy, a)).load(a, options.smoother_degree);
    };
    if (is_safe && options.precision == Precision::automatic) {
      load_as(std::type_identity<Single>{});
    } else {
      load_as(std::type_identity<Full>{});
    }
  }

  using Full = VCycle<T, T>;
  using Single = VCycle<T, Demoted<T>>;

  AmgOptions options;
  MatrixStructure structure;
  std::vector<AmgSummary::Level> levels;
  Hierarchy<T> hierarchy;
  std::variant<std::monostate, Full, Single> cycle;
};

}  // namespace detail

template <Scalar T> Amg<T>::Amg(const Matrix& a, std::span<const Vector> modes, const AmgOptions& options) {
  const Phase phase("multigrid set-up");
  if constexpr (std::same_as<T, Promoted<T>>) {
    state_ = std::make_unique<State>(a, modes, options);
  } else {
    std::vector<PartitionedVector<Promoted<T>>> promoted;
    for (const Vector& mode : modes) {
      transform(promoted.emplace_back(mode.partition()), std::identity{}, mode);
    }
    state_ = std::make_unique<State>(converted<Promoted<T>>(a), promoted, options);
  }
}

template <Scalar T> Amg<T>::Amg(Amg&&) noexcept = default;
template <Scalar T> Amg<T>& Amg<T>::operator=(Amg&&) noexcept = default;
template <Scalar T> Amg<T>::~Amg() = default;

template <Scalar T> void Amg<T>::refresh(const Matrix& a) {
  const Phase phase("multigrid refresh");
  require_same_own_ids(state_->structure.rows, "the multigrid's rows", a.rows(), "the matrix's");
  if (all_reduce(a.comm(), a.structure() != state_->structure, Op::max)) {
    throw Error("multigrid was built for a matrix of another pattern; build a new one");
  }
  const auto update = [&](const PartitionedSparseMatrix<Promoted<T>>& matrix) {
    state_->hierarchy.refresh(matrix);
    state_->load(matrix);
  };
  if constexpr (std::same_as<T, Promoted<T>>) {
    update(a);
  } else {
    update(converted<Promoted<T>>(a));
  }
}

template <Scalar T> void Amg<T>::apply(const Vector& x, Vector& y) const {
  const Phase phase("multigrid cycle");
  const auto* const single = std::get_if<typename State::Single>(&state_->cycle);
  single != nullptr ? single->apply(x, y) : std::get<typename State::Full>(state_->cycle).apply(x, y);
}

template <Scalar T> AmgSummary Amg<T>::summary() const {
  return {.levels = state_->levels,
          .is_single_precision = std::holds_alternative<typename State::Single>(state_->cycle)};
}

#define PARTITA_INSTANTIATE(T) template class Amg<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
