#include <partita/distance/mahalanobis.hpp>

#include <partita/vector/norms.hpp>

namespace partita::detail {

template <Scalar T>
ScaledProduct<T>::ScaledProduct(const PartitionedSparseMatrix<T>& q, const PartitionedVector<T>& x,
                                const PartitionedVector<T>* y)
    : d(x.partition()), qd(x.partition()) {
  using R = Real<T>;
  if (y != nullptr) {
    require_same_own_ids(x.partition(), "the first vector", y->partition(), "the second");
  }
  const auto take_difference = [&](R factor) {
    if (y == nullptr) {
      axpby(factor, x, T{}, d);
    } else {
      transform(d, KOKKOS_LAMBDA(T a, T b) { return a * factor - b * factor; }, x, *y);
    }
    return norm_inf(d);
  };
  double largest = take_difference(1);
  if (!(largest <= std::numeric_limits<R>::max())) {  // The difference itself may have overflowed.
    largest = take_difference(0.25);
    exponent = 2;
  }
  if (std::isfinite(largest) && largest > 0) {
    const auto divisor = static_cast<R>(std::exp2(std::logb(largest)));
    transform(d, KOKKOS_LAMBDA(T entry) { return entry / divisor; }, d);
    exponent += std::ilogb(divisor);
  }
  q.apply(d, qd);
}

#define PARTITA_INSTANTIATE(T) template struct ScaledProduct<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
