#pragma once

#include <partita/comm/pending.hpp>
#include <partita/core/terms.hpp>

#include <cstring>
#include <span>
#include <vector>

namespace partita {

/// Collects partial results, and combines them over all ranks with one message per builtin op.
/// `sum`, `max` and `fold` send nothing. Each returns a claim: a function that reads the total from
/// this object once the messages have arrived.
class Reduction final : public Operation {
public:
  explicit Reduction(Communicator comm) : Operation(std::move(comm)) {}

  /// Combines by `MPI_SUM`: on integers in reproducible mode, otherwise on `long double`.
  template <std::size_t N> auto sum(const LocalSums<N>& partial) {
    const bool exact = !partial.exact.empty();
    const std::size_t first = exact ? add(partial.exact) : add(partial.rounded);
    return [first, exact](const Reduction& done) {
      Sums<Wide, N> total;
      for (std::size_t k = 0; k < N; ++k) {
        total.values[k] = exact ? done.exact_total(first + k) : done.sums_[first + k];
      }
      return total;
    };
  }

  /// Combines by `MPI_MAX`, on integer keys that keep NaN.
  template <std::size_t N> auto max(const LocalMaxima<N>& partial) {
    const std::size_t first = add_maxima(partial.values);
    return [first](const Reduction& done) {
      Maxima<Wide, N> total;
      for (std::size_t k = 0; k < N; ++k) {
        total.values[k] = done.maximum(first + k);
      }
      return total;
    };
  }

  /// For partials that no builtin op can combine: gathers them all, and folds them in rank order
  /// with `measure.combine(earlier, later)`.
  template <class Measure, Plain State> auto fold(const Measure& measure, const State& partial) {
    const std::size_t first = states_.size();
    states_.append_range(std::as_bytes(std::span(&partial, 1)));
    return [first, measure, partial](const Reduction& done) {
      const auto state_of = [&](int rank) {
        State state = partial;
        std::memcpy(&state, &done.all_states_[rank * done.states_.size() + first], sizeof state);
        return state;
      };
      State total = state_of(0);
      for (int rank = 1; rank < done.comm().size(); ++rank) {
        total = measure.combine(total, state_of(rank));
      }
      return total;
    };
  }

  /// Sends the messages and waits for them. Collective.
  void run() {
    communicate(nullptr);
    finish();
  }
  /// Starts the messages; `complete` waits for them. Collective.
  void start() { communicate(this); }

  bool has_started() const { return has_started_; }
  bool has_arrived() const { return has_arrived_; }

private:
  void finish() override { has_arrived_ = true; }
  std::size_t add(std::span<const Wide> partials);
  std::size_t add(std::span<const ExactSum> partials);
  std::size_t add_maxima(std::span<const Wide> partials);
  Wide exact_total(std::size_t index) const;
  Wide maximum(std::size_t index) const;
  void communicate(Operation* operation);

  std::vector<Wide> sums_;
  std::vector<std::int64_t> exact_words_;
  std::vector<std::int64_t> keys_;
  std::vector<std::byte> states_;
  std::vector<std::byte> all_states_;
  bool has_started_ = false;
  bool has_arrived_ = false;
};

}  // namespace partita
