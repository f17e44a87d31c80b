#pragma once

#include <partita/solvers/krylov.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// The preconditioners that need nothing but a matrix, with their default options.
enum class Preconditioner : std::uint8_t { none, jacobi, chebyshev, gauss_seidel, schwarz, amg, direct };

/// In the order of their values.
inline constexpr std::array<std::string_view, 7> preconditioner_names{"none",    "jacobi", "chebyshev", "gauss-seidel",
                                                                      "schwarz", "amg",    "direct"};

inline std::string_view to_string(Preconditioner kind) { return preconditioner_names.at(std::to_underlying(kind)); }

/// What the caller decides. The rest is chosen.
template <Scalar T> struct Preferences {
  std::optional<Method> method{};
  /// In reproducible mode, one that depends on the partition is an `Error`.
  std::optional<Preconditioner> preconditioner{};
  /// For multigrid.
  std::span<const PartitionedVector<T>> modes{};
  /// Told, on every rank, what is chosen and why.
  std::function<void(std::string_view)> explain{};
};

struct [[nodiscard]] AutomaticResult {
  /// Its iterations and history are those of all attempts.
  SolveResult solve;
  /// The last attempt's.
  Method method = gmres;
  Preconditioner preconditioner = Preconditioner::none;
  /// This rank's time in setting up preconditioners.
  double setup_seconds = 0;
};

/// Solves `A x = b` with a method and a preconditioner chosen from the matrix's symmetry, diagonal and size. Where
/// a choice stalls or cannot be set up, a stronger one goes on from the best `x` so far. Collective.
template <Scalar T>
AutomaticResult solve(const PartitionedSparseMatrix<T>& a, const PartitionedVector<T>& b, PartitionedVector<T>& x,
                      const OptionsArgument<T>& options = {},
                      const std::type_identity_t<Preferences<T>>& preferences = {});

}  // namespace partita
