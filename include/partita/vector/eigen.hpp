#pragma once

#include <partita/core/array.hpp>

#include <Eigen/Core>

namespace partita {

/// A view's entries as an Eigen vector, without a copy: `as_eigen(x.own())`. It is constant if the
/// view is. On a GPU, only kernels may use it.
template <class T> KOKKOS_FUNCTION auto as_eigen(const View<T>& view) {
  using Vector = Eigen::VectorX<std::remove_const_t<T>>;
  using Map = Eigen::Map<std::conditional_t<std::is_const_v<T>, const Vector, Vector>>;
  return Map(view.data(), static_cast<Eigen::Index>(view.size()));
}

}  // namespace partita
