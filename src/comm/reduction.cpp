#include <partita/comm/reduction.hpp>

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

namespace partita {
namespace {

constexpr detail::Ordered<double> max_keys{.op = Op::max};

}  // namespace

std::size_t Reduction::add(std::span<const Wide> partials) {
  sums_.append_range(partials);
  return sums_.size() - partials.size();
}

std::size_t Reduction::add(std::span<const ExactSum> partials) {
  for (ExactSum partial : partials) {
    exact_words_.append_range(partial.words());
  }
  return exact_words_.size() / ExactSum::word_count - partials.size();
}

std::size_t Reduction::add_maxima(std::span<const Wide> partials) {
  for (const Wide partial : partials) {
    // Adding zero turns -0 into +0; which of them a local maximum is depends on the order of entries.
    keys_.push_back(max_keys.encode(static_cast<double>(partial) + 0.0));
  }
  return keys_.size() - partials.size();
}

Wide Reduction::exact_total(std::size_t index) const {
  const auto words = std::span(exact_words_).subspan(index * ExactSum::word_count);
  return ExactSum(words.first<ExactSum::word_count>()).rounded();
}

Wide Reduction::maximum(std::size_t index) const { return max_keys.decode(keys_[index]); }

void Reduction::communicate(Operation* operation) {
  if (std::exchange(has_started_, true)) {
    throw Error("a batch of reductions can be sent only once");
  }
  const Phase phase("reduction");
  const auto reduce = [&](auto& values, Op op) {
    if (!values.empty()) {
      detail::reduce_wire(comm(), {}, std::span(values), op, operation);
    }
  };
  reduce(sums_, Op::sum);
  reduce(exact_words_, Op::sum);
  reduce(keys_, Op::max);
  if (!states_.empty()) {
    all_states_.resize(states_.size() * comm().size());
    detail::all_gather_bytes(comm(), states_, all_states_.data(), operation);
  }
}

}  // namespace partita
