#pragma once

#include <partita/solvers/null_space.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

namespace detail {
template <Scalar T> struct Multigrid;
}

/// What a multigrid cycle computes in. Its set-up is always in double precision.
enum class Precision : std::uint8_t {
  automatic,  ///< Single precision, unless the matrix is so ill-conditioned that this would cost iterations.
  full,       ///< Double precision.
};

struct AmgOptions {
  /// Nodes are strongly coupled where `|a_ij| >= threshold sqrt(|a_ii| |a_jj|)`, in the norms of their blocks.
  double strength_threshold = 0.01;
  /// Products with the matrix per smoothing.
  int smoother_degree = 2;
  /// A level with at most this many rows is solved directly.
  GlobalId coarsest_rows = 150;
  /// Coarse levels move onto fewer ranks, so that each has about this many rows.
  GlobalId rows_per_rank = 1000;
  Precision precision = Precision::automatic;
};

struct AmgSummary {
  struct Level {
    GlobalId rows;
    Offset entries;
    /// The ranks that hold rows.
    int ranks;
  };

  /// The rows, and the entries, of all levels over those of the first.
  double grid_complexity() const;
  double operator_complexity() const;

  std::vector<Level> levels;
  bool is_single_precision = false;
};

/// A table of the levels.
std::string to_string(const AmgSummary& summary);

/// One V-cycle of smoothed-aggregation multigrid (Vanek, Mandel and Brezina, 1996), with Chebyshev smoothing.
/// The matrix's nodes are aggregated whole. It keeps its own copy of the numbers, so it stays frozen when the
/// matrix changes; `refresh` updates it, and a new one rebuilds it. All calls but `summary` are collective.
template <Scalar T> class Amg {
public:
  using Matrix = PartitionedSparseMatrix<T>;
  using Vector = PartitionedVector<T>;

  /// `modes` are vectors that the matrix nearly annihilates, such as `rigid_body_modes`. None means `constant_modes`.
  Amg(const Matrix& a, std::span<const Vector> modes, const AmgOptions& options = {});
  explicit Amg(const Matrix& a, const AmgOptions& options = {}) : Amg(a, {}, options) {}
  Amg(Amg&&) noexcept;
  Amg& operator=(Amg&&) noexcept;
  ~Amg();

  /// Takes new values in the same pattern. The transfers between levels stay, and all else is computed again.
  void refresh(const Matrix& a);

  void apply(const Vector& x, Vector& y) const;
  AmgSummary summary() const;

private:
  using State = detail::Multigrid<Promoted<T>>;

  std::unique_ptr<State> state_;
};

}  // namespace partita
