#include <partita/vector/arithmetic.hpp>

namespace partita {

template <Scalar T> void copy(const PartitionedVector<T>& x, PartitionedVector<T>& y) {
  transform(y, KOKKOS_LAMBDA(T value) { return value; }, x);
}

template <Scalar T> void scale(Factor<T> alpha, PartitionedVector<T>& x) {
  transform(x, KOKKOS_LAMBDA(T value) { return times(alpha, value); }, x);
}

template <Scalar T> void axpy(Factor<T> alpha, const PartitionedVector<T>& x, PartitionedVector<T>& y) {
  waxpy(alpha, x, y, y);
}

template <Scalar T>
void axpby(Factor<T> alpha, const PartitionedVector<T>& x, Factor<T> beta, PartitionedVector<T>& y) {
  if (beta == T{}) {
    transform(y, KOKKOS_LAMBDA(T a) { return times(alpha, a); }, x);
  } else {
    transform(y, KOKKOS_LAMBDA(T a, T b) { return times(alpha, a) + times(beta, b); }, x, y);
  }
}

template <Scalar T>
void waxpy(Factor<T> alpha, const PartitionedVector<T>& x, const PartitionedVector<T>& y, PartitionedVector<T>& w) {
  transform(w, KOKKOS_LAMBDA(T a, T b) { return times(alpha, a) + b; }, x, y);
}

template <Scalar T>
void multiply_pointwise(const PartitionedVector<T>& x, const PartitionedVector<T>& y, PartitionedVector<T>& w) {
  transform(w, KOKKOS_LAMBDA(T a, T b) { return times(a, b); }, x, y);
}

template <Scalar T>
void divide_pointwise(const PartitionedVector<T>& x, const PartitionedVector<T>& y, PartitionedVector<T>& w) {
  transform(w, KOKKOS_LAMBDA(T a, T b) { return a / b; }, x, y);
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template void copy(const PartitionedVector<T>&, PartitionedVector<T>&);                                              \
  template void scale(T, PartitionedVector<T>&);                                                                       \
  template void axpy(T, const PartitionedVector<T>&, PartitionedVector<T>&);                                           \
  template void axpby(T, const PartitionedVector<T>&, T, PartitionedVector<T>&);                                       \
  template void waxpy(T, const PartitionedVector<T>&, const PartitionedVector<T>&, PartitionedVector<T>&);             \
  template void multiply_pointwise(const PartitionedVector<T>&, const PartitionedVector<T>&, PartitionedVector<T>&);   \
  template void divide_pointwise(const PartitionedVector<T>&, const PartitionedVector<T>&, PartitionedVector<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
