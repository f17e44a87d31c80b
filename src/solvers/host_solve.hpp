#pragma once

#include <partita/vector/partitioned_vector.hpp>

#include <Eigen/Core>

namespace partita::detail {

/// Copies entries from the device to `values`, in double precision.
template <Scalar T> void fetch(View<const T> entries, Eigen::VectorX<Promoted<T>>& values) {
  const HostArray<T> staged("staged values", on_gpu ? entries.size() : 0);
  copy_bytes(staged.data(), Memory::host, entries.data(), Memory::device, staged.size() * sizeof(T));
  values = Eigen::VectorX<T>::Map(on_gpu ? staged.data() : entries.data(), entries.size()).template cast<Promoted<T>>();
}

/// Copies the leading values back.
template <Scalar T> void deliver(const Eigen::VectorX<Promoted<T>>& values, View<T> entries) {
  overwrite_from(Memory::host, entries, [&](T* to) {
    Eigen::VectorX<T>::Map(to, entries.size()) = values.head(entries.size()).template cast<T>();
  });
}

}  // namespace partita::detail
