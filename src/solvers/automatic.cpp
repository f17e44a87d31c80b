#include <partita/solvers/automatic.hpp>

#include "square.hpp"

#include <partita/solvers/chebyshev.hpp>
#include <partita/solvers/multigrid/amg.hpp>
#include <partita/solvers/subdomains.hpp>
#include <partita/vector/map_reduce.hpp>

#include <chrono>

namespace partita {
namespace {

/// A factorization is the first choice up to the one size, and the last resort up to the other.
constexpr GlobalId small_rows = 5'000;
constexpr GlobalId factorizable_rows = 50'000;
/// An attempt counts as stalled after this many iterations, unless no other preconditioner is left to try.
constexpr int patience = 300;

struct Traits {
  GlobalId rows;
  bool is_hermitian;
  /// Real, nonzero and of one sign.
  bool has_definite_diagonal;
};

/// Hermitian to rounding, by `(y, A x) = (A y, x)` for random vectors that are scaled to the diagonal.
template <Scalar T> Traits traits_of(const PartitionedSparseMatrix<T>& a) {
  const PartitionedVector<T> diagonal = a.diagonal();
  const auto probe = [&](int seed) {
    PartitionedVector<T> x(
        a.rows(), KOKKOS_LAMBDA(GlobalId id) { return static_cast<Real<T>>(noise_of(seed, id) - 0.5); });
    transform(
        x, KOKKOS_LAMBDA(T noise, T entry) { return entry == T{} ? noise : noise / std::sqrt(std::abs(entry)); }, x,
        diagonal);
    PartitionedVector<T> ax(a.rows());
    a.apply(x, ax);
    return std::pair(std::move(x), std::move(ax));
  };
  const auto [x, ax] = probe(1);
  const auto [y, ay] = probe(2);
  PartitionedVector<T> terms(a.rows());
  multiply_pointwise(y, ax, terms);
  const double rounding = 100 * std::numeric_limits<Real<T>>::epsilon() * norm(terms);
  const auto has_sign = [&](double sign) {
    return all(
        diagonal, KOKKOS_LAMBDA(Promoted<T> entry) { return sign * std::real(entry) > 0 && std::imag(entry) == 0; });
  };
  return {.rows = a.rows().global_size(),
          .is_hermitian = std::abs(dot(y, ax) - dot(ay, x)) <= rounding,
          .has_definite_diagonal = has_sign(1) || has_sign(-1)};
}

bool depends_on_partition(Preconditioner kind) {
  using enum Preconditioner;
  return kind == gauss_seidel || kind == schwarz || kind == amg;
}

/// In the order to try them.
std::vector<Preconditioner> preconditioners_for(const Traits& traits, std::optional<Method> method, bool reproducible) {
  using enum Preconditioner;
  const bool is_minres = method && method->kind == Method::Kind::minres;
  if (is_minres && !traits.has_definite_diagonal) {
    return {none};  // The others would be indefinite.
  }
  std::vector<Preconditioner> kinds;
  if (traits.rows <= small_rows) {
    kinds = {direct, schwarz, none};  // The later ones are for singular systems.
  } else {
    kinds = traits.has_definite_diagonal ? std::vector{amg, schwarz} : std::vector{schwarz};
    if (reproducible) {
      kinds.push_back(jacobi);
    }
    if (traits.rows <= factorizable_rows) {
      kinds.push_back(direct);
    }
    // The last choice must be one that can be set up, and for MINRES one that is positive.
    if (traits.rows <= factorizable_rows || is_minres) {
      kinds.push_back(none);
    }
  }
  std::erase_if(kinds, [&](Preconditioner kind) { return reproducible && depends_on_partition(kind); });
  return kinds;
}

template <Scalar T>
std::vector<std::pair<Method, Preconditioner>> attempts_for(const Traits& traits, const Preferences<T>& preferences,
                                                            bool reproducible) {
  std::vector<std::pair<Method, Preconditioner>> attempts;
  for (const Preconditioner kind : preferences.preconditioner
                                       ? std::vector{*preferences.preconditioner}
                                       : preconditioners_for(traits, preferences.method, reproducible)) {
    if (preferences.method) {
      attempts.emplace_back(*preferences.method, kind);
      continue;
    }
    if (traits.is_hermitian && traits.has_definite_diagonal && kind != Preconditioner::direct) {
      attempts.emplace_back(cg, kind);
    }
    attempts.emplace_back(traits.is_hermitian && kind == Preconditioner::none ? minres : gmres, kind);
  }
  return attempts;
}

template <Scalar T>
Operator<T> make_preconditioner(Preconditioner kind, Method method, const PartitionedSparseMatrix<T>& a,
                                std::span<const PartitionedVector<T>> modes) {
  using enum Method::Kind;
  switch (kind) {
    case Preconditioner::none: break;
    case Preconditioner::jacobi: return Jacobi<T>(a);
    case Preconditioner::chebyshev: return ChebyshevIteration<T>(a);
    case Preconditioner::gauss_seidel: return GaussSeidel<T>(a);
    case Preconditioner::schwarz:
      return Schwarz<T>(a, {.restricted = method.kind == gmres || method.kind == fgmres || method.kind == bicgstab});
    case Preconditioner::amg: return Amg<T>(a, modes);
    case Preconditioner::direct: return Direct<T>(a);
  }
  return Identity{};
}

/// Whether another choice could do better.
bool has_stalled(const SolveResult& result) {
  return !result.converged() && !result.is_at_rounding() && result.reason != Reason::incompatible &&
         std::isfinite(result.history.front());
}

}  // namespace

template <Scalar T>
AutomaticResult solve(const PartitionedSparseMatrix<T>& a, const PartitionedVector<T>& b, PartitionedVector<T>& x,
                      const OptionsArgument<T>& options, const std::type_identity_t<Preferences<T>>& preferences) {
  const bool reproducible = detail::square(a).comm().options().reproducible;
  if (reproducible && preferences.preconditioner && depends_on_partition(*preferences.preconditioner)) {
    throw Error("{} depends on the partition, so it cannot be reproducible; none, jacobi, chebyshev and direct can",
                to_string(*preferences.preconditioner));
  }
  const bool chooses = !preferences.method || !preferences.preconditioner;
  const Traits traits = chooses ? traits_of(a) : Traits{};
  const auto attempts = attempts_for(traits, preferences, reproducible);
  std::string why = compose("the matrix has {} rows, is {}{}, and its diagonal {}", traits.rows,
                            traits.is_hermitian ? "" : "not ", is_complex<T> ? "Hermitian" : "symmetric",
                            traits.has_definite_diagonal ? "has one sign" : "has zeros or mixed signs");
  AutomaticResult result;
  std::optional<Operator<T>> preconditioner;
  for (const auto& [method, kind] : attempts) {
    const bool is_last = &method == &attempts.back().first;
    if (chooses && preferences.explain) {
      preferences.explain(compose("{} with {}: {}", method.name, to_string(kind), why));
    }
    const auto start = std::chrono::steady_clock::now();
    try {
      // Only Schwarz differs from one method to the next.
      if (!preconditioner || kind != result.preconditioner || kind == Preconditioner::schwarz) {
        preconditioner.reset();
        preconditioner = make_preconditioner(kind, method, a, preferences.modes);
      }
    } catch (const Error& error) {
      if (is_last && result.solve.history.empty()) {
        throw;
      }
      why = compose("{} failed ({})", to_string(kind), error.what());
      continue;
    }
    result.setup_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

    const SolveResult earlier = result.solve;
    SolveOptions<T> limited = options;
    limited.max_iterations = std::min(options.max_iterations - earlier.iterations,
                                      kind == attempts.back().second ? options.max_iterations : patience);
    if (options.monitor) {
      limited.monitor = [&](int iteration, double residual) {
        if (iteration > 0 || earlier.history.empty()) {
          options.monitor(earlier.iterations + iteration, residual);
        }
      };
    }
    const std::optional<PartitionedVector<T>> guess = attempts.size() > 1 ? std::optional(x) : std::nullopt;
    result = {.solve = method(a, b, x, preconditioner->reference(), limited),
              .method = method,
              .preconditioner = kind,
              .setup_seconds = result.setup_seconds};
    SolveResult& latest = result.solve;
    const bool goes_on = has_stalled(latest) && earlier.iterations + latest.iterations < options.max_iterations;
    if (goes_on && guess && !(latest.residual <= latest.history.front())) {
      copy(*guess, x);
      x.consistent();
      latest.residual = latest.history.front();
      latest.relative_residual = latest.residual / norm(b);
    }
    why = compose("{} with {} stopped ({})", method.name, to_string(kind), to_string(latest.reason));
    latest.iterations += earlier.iterations;
    latest.history.erase(latest.history.begin(), latest.history.begin() + (earlier.history.empty() ? 0 : 1));
    latest.history.insert_range(latest.history.begin(), earlier.history);
    if (!goes_on) {
      break;
    }
  }
  return result;
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template AutomaticResult solve(const PartitionedSparseMatrix<T>&, const PartitionedVector<T>&,                       \
                                 PartitionedVector<T>&, const SolveOptions<T>&, const Preferences<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
