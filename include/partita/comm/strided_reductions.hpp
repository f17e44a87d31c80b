#pragma once

#include <partita/comm/strided.hpp>
#include <partita/comm/wire.hpp>

#include <algorithm>

// Nonblocking reductions between arrays of any two layouts that `strided` describes. Each is
// collective. The input is free again at once; the output must live until the handle completes.

namespace partita {

namespace detail {

/// Owns the one packed copy that MPI reduces in place.
template <class T, class Encoding> class PackedReduction final : public Operation {
public:
  PackedReduction(Communicator comm, const HostArray<T>& input, Strided<T> output, Encoding encoding)
      : Operation(std::move(comm)), output_(output), encoding_(encoding) {
    wire_ = convert<Wire>(input, [&](T value) { return encoding_.encode(value); });
  }

  auto wire() const { return wire_.span(); }

private:
  using Wire = Encoding::Wire;

  template <class To, class From> static HostArray<To> convert(const HostArray<From>& from, const auto& code) {
    HostArray<To> to;
    if constexpr (std::same_as<To, From>) {
      to = from;
    } else {
      to = HostArray<To>("packed", from.size());
    }
    std::ranges::transform(from.span(), to.begin(), code);
    return to;
  }

  void finish() override {
    if (output_.data != nullptr) {
      unpack(convert<T>(wire_, [&](Wire key) { return encoding_.decode(key); }), output_);
    }
  }

  HostArray<Wire> wire_;
  Strided<T> output_;
  Encoding encoding_;
};

template <class In, Reducible T>
  requires std::same_as<std::remove_const_t<In>, T>
Pending begin_reduction(const Communicator& comm, Pattern pattern, Strided<In> input, Strided<T> output, Op op) {
  if (pattern.kind == Pattern::Kind::reduce && comm.rank() != pattern.root) {
    output.data = nullptr;
  } else if (input.size() != output.size()) {
    throw LocalError("a reduction of {} values was given room for {}", input.size(), output.size());
  }
  return with_encoding<T>(op, [&]<class Encoding>(Encoding encoding) {
    auto operation = std::make_shared<PackedReduction<T, Encoding>>(comm, pack(input), output, encoding);
    reduce_wire(comm, pattern, operation->wire(), op, operation.get());
    return Pending(std::move(operation));
  });
}

}  // namespace detail

/// Starts combining `input` over all ranks into every rank's `output`.
Pending begin_all_reduce(const Communicator& comm, const auto& input, auto&& output, Op op) {
  return detail::begin_reduction(comm, {}, strided(input), strided(output), op);
}

/// Starts combining `input` over all ranks into `root`'s `output`. The others' is ignored.
Pending begin_reduce(const Communicator& comm, const auto& input, auto&& output, Op op, int root = 0) {
  return detail::begin_reduction(comm, {.kind = detail::Pattern::Kind::reduce, .root = root}, strided(input),
                                 strided(output), op);
}

/// Starts combining `input` over this rank and those before it into `output`.
Pending begin_scan(const Communicator& comm, const auto& input, auto&& output, Op op) {
  return detail::begin_reduction(comm, {.kind = detail::Pattern::Kind::scan}, strided(input), strided(output), op);
}

}  // namespace partita
