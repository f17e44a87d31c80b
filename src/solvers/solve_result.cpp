#include <partita/solvers/solve_result.hpp>

#include <utility>

namespace partita {

std::string_view to_string(Reason reason) {
  switch (reason) {
    case Reason::converged: return "converged";
    case Reason::iteration_limit: return "iteration limit";
    case Reason::attainable_accuracy: return "attainable accuracy";
    case Reason::breakdown: return "breakdown";
    case Reason::indefinite: return "indefinite";
    case Reason::stagnated: return "stagnated";
    case Reason::incompatible: return "incompatible right side";
    case Reason::not_finite: return "not finite";
  }
  std::unreachable();
}

}  // namespace partita
