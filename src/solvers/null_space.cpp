#include <partita/solvers/null_space.hpp>

#include <partita/vector/arithmetic.hpp>
#include <partita/vector/norms.hpp>

namespace partita {

template <Scalar T> std::vector<PartitionedVector<T>> constant_modes(const Partition& partition) {
  std::vector<PartitionedVector<T>> modes;
  const int size = partition.block_size();
  for (int component = 0; component < size; ++component) {
    T* const values = modes.emplace_back(partition).mutable_own().data();
    for_each_index(
        "partita::constant_mode", partition.nodes().own_size(),
        KOKKOS_LAMBDA(Offset node) { values[node * size + component] = 1; });
  }
  return modes;
}

template <Scalar T> std::vector<PartitionedVector<T>> rigid_body_modes(const PartitionedVector<double>& coordinates) {
  const Partition& partition = coordinates.partition();
  const int dimension = partition.block_size();
  if (dimension > 3) {
    throw Error("rigid-body modes need 1 to 3 coordinates per node, not {}", dimension);
  }
  // Rotations about a far origin would be nearly translations.
  std::array<double, 3> centre{};
  for (int axis = 0; axis < dimension; ++axis) {
    centre.at(axis) = sum(coordinates.component(axis)) / static_cast<double>(partition.nodes().global_size());
  }
  std::vector<PartitionedVector<T>> modes = constant_modes<T>(partition);
  const double* const x = coordinates.own().data();
  for (int i = 0; i < dimension; ++i) {
    for (int j = 0; j < i; ++j) {
      T* const values = modes.emplace_back(partition).mutable_own().data();
      for_each_index(
          "partita::rotation", partition.nodes().own_size(), KOKKOS_LAMBDA(Offset node) {
            values[node * dimension + i] = static_cast<Real<T>>(x[node * dimension + j] - centre[j]);
            values[node * dimension + j] = static_cast<Real<T>>(centre[i] - x[node * dimension + i]);
          });
    }
  }
  return modes;
}

template <Scalar T> NullSpace<T>::NullSpace(std::vector<PartitionedVector<T>> vectors) {
  for (PartitionedVector<T>& vector : vectors) {
    const double removed = remove_from(vector);
    remove_from(vector);
    const double length = norm(vector);
    if (!std::isfinite(length) || length <= 100 * std::numeric_limits<Real<T>>::epsilon() * removed) {
      throw Error("vector {} of a null space is zero, not finite, or a combination of those before it", basis_.size());
    }
    scale(static_cast<Real<T>>(1 / length), vector);
    basis_.push_back(std::move(vector));
  }
}

template <Scalar T> double NullSpace<T>::remove_from(PartitionedVector<T>& x) const {
  double removed = 0;
  for (const PartitionedVector<T>& direction : basis_) {
    const Promoted<T> amount = dot(direction, x);
    axpy(static_cast<T>(-amount), direction, x);
    removed = std::hypot(removed, std::abs(amount));
  }
  return removed;
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template std::vector<PartitionedVector<T>> constant_modes(const Partition&);                                         \
  template std::vector<PartitionedVector<T>> rigid_body_modes(const PartitionedVector<double>&);                       \
  template class NullSpace<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
