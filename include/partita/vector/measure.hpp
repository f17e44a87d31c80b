#pragma once

#include <partita/vector/detail/local_pass.hpp>
#include <partita/vector/detail/operand_check.hpp>

#include <functional>
#include <tuple>

// A measure turns vectors into one number. It has:
//
//   term(x...)      the `Sums` or `Maxima` of one entry, written for any pack type
//   finish(total)   the result, from those terms over all entries of all ranks
//
// and an overload of `reduce_for_distance` that names the builtin op for its partials. It may have:
//
//   weights             `Entries` that `term` gets as its last argument
//   prepared(round)     the measure to use instead; `round(other)` evaluates another on the same operands
//   expand(use, x...)   calls `use(measure, operands...)` with vectors that it computes first
//
// Kernels get a copy of the measure, so it must not hold a `Wide`, whose size differs on a GPU.
// docs/metrics.md has examples.

namespace partita {

/// A base for measures whose sums go by `MPI_SUM` and whose maxima go by `MPI_MAX`.
struct ReducedByKind {};

template <std::derived_from<ReducedByKind> Measure, class Partial>
auto reduce_for_distance(const Measure& /*measure*/, Reduction& reduction, const Partial& partial) {
  if constexpr (requires { partial.maxima; }) {
    return std::tuple{reduction.sum(partial.sums), reduction.max(partial.maxima)};
  } else if constexpr (requires { reduction.sum(partial); }) {
    return reduction.sum(partial);
  } else {
    return reduction.max(partial);
  }
}

namespace detail {

template <class Measure, class Claims>
auto finish(const Measure& measure, const Claims& claims, const Reduction& done) {
  if constexpr (std::invocable<Claims, const Reduction&>) {
    return measure.finish(claims(done));
  } else {
    return std::apply([&](const auto&... claim) { return measure.finish(claim(done)...); }, claims);
  }
}

/// Makes the local pass and hands its partial to `reduction`. Returns what computes the result.
template <class Measure, class Update, class... T>
auto enqueue_pass(Reduction& reduction, const Measure& measure, const Update& update, const Entries<T>&... operands) {
  const OperandCheck check(reduction, std::array{OperandCheck::Operand(operands)...});
  const auto partial = local_pass(measure, update, reduction.comm().options().reproducible, check.count(), operands...);
  if constexpr (requires { reduce_for_distance(measure, reduction, partial); }) {
    return [measure, check, claims = reduce_for_distance(measure, reduction, partial)](const Reduction& done) {
      check.settle(done);
      return finish(measure, claims, done);
    };
  } else {
    static_assert(false, "This metric has no reduce_for_distance overload. Declare one in its namespace, such as: "
                         "auto reduce_for_distance(MyMetric, partita::Reduction& reduction, auto partial) "
                         "{ return reduction.sum(partial); }");
  }
}

/// Evaluates a measure that needs no preparation, with `update(i)` fused into its pass. Collective.
template <class Measure, class Update, class... T>
auto run_pass(const Communicator& comm, const Measure& measure, const Update& update, const Entries<T>&... operands) {
  Reduction reduction(comm);
  const auto result = enqueue_pass(reduction, measure, update, operands...);
  reduction.run();
  return result(reduction);
}

template <class Measure, class... T>
auto enqueue_prepared(Reduction& reduction, const Measure& measure, const Entries<T>&... operands) {
  const auto round = [&](const auto& other) { return run_pass(reduction.comm(), other, NoUpdate{}, operands...); };
  if constexpr (requires { measure.prepared(round); }) {
    return enqueue_pass(reduction, measure.prepared(round), NoUpdate{}, operands...);
  } else {
    return enqueue_pass(reduction, measure, NoUpdate{}, operands...);
  }
}

template <class Measure, Measurable... X> auto enqueue(Reduction& reduction, const Measure& measure, const X&... x) {
  const auto use = [&](const auto& other, const Measurable auto&... operands) {
    return enqueue_prepared(reduction, other, operands.entries()...);
  };
  if constexpr (requires { measure.expand(use, x...); }) {
    return measure.expand(use, x...);
  } else if constexpr (requires { measure.weights; }) {
    return use(measure, x..., measure.weights);
  } else {
    return use(measure, x...);
  }
}

/// For a result that rounding, or a maximum of nothing, must not make negative. NaN passes.
inline Wide at_least_zero(Wide value) { return value <= 0 ? 0 : value; }

/// Results are rounded from `Wide` last of all.
template <class Result> auto to_double(const Result& result) {
  if constexpr (std::same_as<Result, Wide> || std::same_as<Result, std::complex<Wide>>) {
    return static_cast<Promoted<Result>>(result);
  } else {
    return result;
  }
}

}  // namespace detail

/// Evaluates a norm, dot or metric on own entries. Every rank gets the same result. Collective.
template <class Measure, Measurable X, Measurable... Xs>
auto measure(const Measure& what, const X& x, const Xs&... others) {
  Reduction reduction(*x.entries().comm);
  const auto result = detail::enqueue(reduction, what, x, others...);
  reduction.run();
  return detail::to_double(result(reduction));
}

}  // namespace partita
