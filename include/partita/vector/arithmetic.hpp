#pragma once

#include <partita/vector/partitioned_vector.hpp>

// These functions work on own entries, send nothing, and leave their output's ghosts stale. The output
// may be one of the inputs. Vectors whose own ids differ are an `Error`.

namespace partita {

/// A scalar argument that takes its type from the vectors.
template <class T> using Factor = std::type_identity_t<T>;

/// Calls `f(first[i], others[i]...)` in a kernel. It may write the entries of the vectors that are not constant.
template <class F, class First, class... Others> void for_each_entry(const F& f, First& first, Others&... others) {
  (require_same_own_ids(first.partition(), "the output", others.partition(), "an input"), ...);
  const auto entries_of = [](auto& x) {
    if constexpr (requires { x.mutable_own(); }) {
      return x.mutable_own().data();
    } else {
      return x.own().data();
    }
  };
  [&](auto*... entries) {
    for_each_index(
        "partita::for_each_entry", first.partition().own_size(), KOKKOS_LAMBDA(Offset i) { f(entries[i]...); });
  }(entries_of(first), entries_of(others)...);
}

/// `out[i] = f(inputs[i]...)`, with `f` called in a kernel.
template <Scalar T, class F, Scalar... Us>
void transform(PartitionedVector<T>& out, const F& f, const PartitionedVector<Us>&... inputs) {
  for_each_entry(KOKKOS_LAMBDA(T & to, Us... from) { to = static_cast<T>(f(from...)); }, out, inputs...);
}

/// `y = x`. The two may have different ghosts.
template <Scalar T> void copy(const PartitionedVector<T>& x, PartitionedVector<T>& y);
/// `x = alpha x`
template <Scalar T> void scale(Factor<T> alpha, PartitionedVector<T>& x);
/// `y = alpha x + y`
template <Scalar T> void axpy(Factor<T> alpha, const PartitionedVector<T>& x, PartitionedVector<T>& y);
/// `y = alpha x + beta y`. With `beta = 0`, the old `y` is not read.
template <Scalar T> void axpby(Factor<T> alpha, const PartitionedVector<T>& x, Factor<T> beta, PartitionedVector<T>& y);
/// `w = alpha x + y`
template <Scalar T>
void waxpy(Factor<T> alpha, const PartitionedVector<T>& x, const PartitionedVector<T>& y, PartitionedVector<T>& w);
/// `w[i] = x[i] y[i]`
template <Scalar T>
void multiply_pointwise(const PartitionedVector<T>& x, const PartitionedVector<T>& y, PartitionedVector<T>& w);
/// `w[i] = x[i] / y[i]`
template <Scalar T>
void divide_pointwise(const PartitionedVector<T>& x, const PartitionedVector<T>& y, PartitionedVector<T>& w);

}  // namespace partita
