#pragma once

#include <cstdint>

#include <optional>
#include <string_view>
#include <vector>

namespace partita {

/// Why a solve stopped.
enum class Reason : std::uint8_t {
  converged,  ///< The true residual meets the tolerance.
  iteration_limit,
  attainable_accuracy,  ///< Rounding forbids the tolerance; see `SolveResult::backward_error`.
  breakdown,            ///< The method cannot go on, as on a singular system.
  indefinite,           ///< The method needs a definite matrix or preconditioner.
  stagnated,            ///< The residual stopped falling, and rounding is not the cause.
  incompatible,         ///< `b` has a part in the null space, so there is no solution.
  not_finite,           ///< The system or an iterate holds infinity or NaN.
};

std::string_view to_string(Reason reason);

/// The same on every rank.
struct [[nodiscard]] SolveResult {
  Reason reason = Reason::converged;
  int iterations = 0;
  /// `|b - A x|`, recomputed from the returned `x`, and the same over `|b|`.
  double residual = 0;
  double relative_residual = 0;
  /// An upper bound on `|b - A x| / (|A| |x| + |b|)`, given where the residual stopped falling.
  std::optional<double> backward_error{};
  /// The residual's norm before the first iteration, and as the method tracked it after each.
  std::vector<double> history{};

  bool converged() const { return reason == Reason::converged; }
  /// Whether `x` is as good as rounding allows. A huge solution of a nearly singular system has a small backward error
  /// too, but a large residual.
  bool is_at_rounding() const { return reason == Reason::attainable_accuracy && relative_residual < 1e-4; }
};

}  // namespace partita
