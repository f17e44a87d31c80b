#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace partita {

/// A solve starts from the given `x`, and stops at `|b - A x| <= max(relative |b|, absolute)` in the 2-norm.
struct SolveOptions {
  /// By default 1e-8, or 1e-5 in single precision.
  std::optional<double> relative_tolerance{};
  double absolute_tolerance = 0;
  int max_iterations = 10'000;
  /// Called on every rank with each entry of the history.
  std::function<void(int iteration, double residual)> monitor{};
};

/// Why a solve stopped.
enum class Reason : std::uint8_t {
  converged,  ///< The true residual meets the tolerance.
  iteration_limit,
  attainable_accuracy,  ///< Rounding forbids the tolerance; see `SolveResult::backward_error`.
  indefinite,           ///< The method needs a definite matrix and preconditioner.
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
  /// An upper bound on `|b - A x| / (|A| |x| + |b|)`, given with `Reason::attainable_accuracy`.
  std::optional<double> backward_error{};
  /// The residual's norm before the first iteration, and as the method tracked it after each.
  std::vector<double> history{};

  bool converged() const { return reason == Reason::converged; }
};

}  // namespace partita
