#pragma once

#include <partita/comm/wire.hpp>
#include <partita/core/memory.hpp>

#include <algorithm>
#include <string>
#include <vector>

// Every function here is collective, and works on host memory.

namespace partita {

namespace detail {

template <Reducible T> void reduce_in_place(const Communicator& comm, Pattern pattern, std::span<T> values, Op op) {
  with_encoding<T>(op, [&]<class Encoding>(Encoding encoding) {
    if constexpr (std::same_as<Encoding, Additive<T>> && std::same_as<typename Encoding::Wire, T>) {
      reduce_wire(comm, pattern, values, op);
    } else {
      Buffer<typename Encoding::Wire> wire(values.size());
      std::ranges::transform(values, wire.begin(), [&](T value) { return encoding.encode(value); });
      reduce_wire(comm, pattern, std::span(wire), op);
      std::ranges::transform(wire, values.begin(), [&](auto key) { return encoding.decode(key); });
    }
  });
}

void require_rank(const Communicator& comm, int root);
void broadcast_bytes(const Communicator& comm, std::span<std::byte> bytes, int root);
void all_gather_bytes(const Communicator& comm, std::span<const std::byte> mine, std::byte* all,
                      Operation* operation = nullptr);
void all_to_all_bytes(const Communicator& comm, std::span<const std::byte> sent, std::byte* received);

}  // namespace detail

/// Replaces each value by its combination over all ranks. A NaN wins a minimum or maximum.
template <Reducible T, std::size_t Extent>
void all_reduce(const Communicator& comm, std::span<T, Extent> values, Op op) {
  detail::reduce_in_place<T>(comm, {}, values, op);
}

template <Reducible T> [[nodiscard]] T all_reduce(const Communicator& comm, T value, Op op) {
  all_reduce(comm, std::span(&value, 1), op);
  return value;
}

/// The combination over this rank and the ranks before it.
template <Reducible T> [[nodiscard]] T scan(const Communicator& comm, T value, Op op) {
  detail::reduce_in_place(comm, {.kind = detail::Pattern::Kind::scan}, std::span(&value, 1), op);
  return value;
}

/// The sum over the ranks before this one.
template <std::integral T> [[nodiscard]] T exclusive_sum(const Communicator& comm, T value) {
  return scan(comm, value, Op::sum) - value;
}

/// A plain value that holds its data, unlike a pointer or a span, whose address means nothing to another rank.
template <class T>
concept SelfContained = Plain<T> && !std::is_pointer_v<T> && !std::ranges::borrowed_range<T>;

/// Returns `root`'s value.
template <SelfContained T> [[nodiscard]] T broadcast(const Communicator& comm, T value, int root = 0) {
  detail::broadcast_bytes(comm, std::as_writable_bytes(std::span(&value, 1)), root);
  return value;
}

/// Returns `root`'s vector or string.
template <std::ranges::contiguous_range Container>
  requires Plain<std::ranges::range_value_t<Container>> && requires(Container c) { c.resize(0); }
[[nodiscard]] Container broadcast(const Communicator& comm, Container values, int root = 0) {
  values.resize(broadcast(comm, values.size(), root));
  detail::broadcast_bytes(comm, std::as_writable_bytes(std::span(values)), root);
  return values;
}

/// Every rank's value, in rank order.
template <SelfContained T> [[nodiscard]] std::vector<T> all_gather(const Communicator& comm, const T& value) {
  const auto all = std::make_unique<T[]>(comm.size());  // NOLINT(*-avoid-c-arrays): a vector of `bool` has no bytes.
  detail::all_gather_bytes(comm, std::as_bytes(std::span(&value, 1)), reinterpret_cast<std::byte*>(all.get()));
  return {all.get(), all.get() + comm.size()};
}

/// Cuts `values` into one equal piece per rank, and returns the pieces meant for this one.
template <Plain T> [[nodiscard]] std::vector<T> all_to_all(const Communicator& comm, const std::vector<T>& values) {
  if (all_reduce(comm, values.size() % comm.size() != 0, Op::max)) {
    throw Error("all_to_all needs the same number of values for each of the {} ranks", comm.size());
  }
  std::vector<T> received(values.size());
  detail::all_to_all_bytes(comm, std::as_bytes(std::span(values)), reinterpret_cast<std::byte*>(received.data()));
  return received;
}

}  // namespace partita
