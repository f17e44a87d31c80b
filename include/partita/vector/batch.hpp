#pragma once

#include <partita/vector/measure.hpp>

namespace partita {

/// The result of a measure in a `Batch`.
template <class T> class Deferred {
public:
  Deferred(std::shared_ptr<const Reduction> reduction, std::function<T(const Reduction&)> result)
      : reduction_(std::move(reduction)), result_(std::move(result)) {}

  /// An error until the batch has completed.
  T get() const {
    if (!reduction_->has_arrived()) {
      throw LocalError("a result was read before its batch completed; wait for the batch's handle first");
    }
    return result_(*reduction_);
  }

private:
  std::shared_ptr<const Reduction> reduction_;
  std::function<T(const Reduction&)> result_;
};

/// Any mix of norms, dots and distances that share one message per builtin op.
class Batch {
public:
  explicit Batch(const Communicator& comm) : reduction_(std::make_shared<Reduction>(comm)) {}

  /// Makes the local pass, after which the operands may change. Collective: a measure that takes two
  /// rounds completes its first here.
  template <class Measure, Measurable... X> auto add(const Measure& what, const X&... operands) {
    if (reduction_->has_started()) {
      throw Error("this batch has been sent; start another");
    }
    if (((operands.entries().comm->native() != reduction_->comm().native()) || ...)) {
      throw Error("a batch takes vectors on its own communicator only");
    }
    const auto result = [wide = detail::enqueue(*reduction_, what, operands...)](const Reduction& done) {
      return detail::to_double(wide(done));
    };
    return Deferred<decltype(result(*reduction_))>(reduction_, result);
  }

  /// Starts the messages. Collective.
  Pending begin() {
    reduction_->start();
    return Pending(reduction_);
  }

  /// Sends the messages and waits for them. Collective.
  void run() { reduction_->run(); }

private:
  std::shared_ptr<Reduction> reduction_;
};

}  // namespace partita
