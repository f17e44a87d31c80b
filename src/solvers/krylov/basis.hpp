#pragma once

#include <partita/vector/arithmetic.hpp>
#include <partita/vector/batch.hpp>
#include <partita/vector/measures.hpp>

#include <Eigen/Core>

// Products with the leading vectors of a basis, which take four of them per pass.

namespace partita::detail {

template <Scalar T> using Basis = std::span<PartitionedVector<T>* const>;

/// The dots of four vectors with a fifth.
struct FourDots : ReducedByKind {
  template <class V> PARTITA_INLINE auto term(V w, V a, V b, V c, V d) const {
    const std::array dots{conj(a) * w, conj(b) * w, conj(c) * w, conj(d) * w};
    if constexpr (RealPack<V>) {
      return Sums{dots[0], dots[1], dots[2], dots[3]};
    } else {
      return Sums{dots[0].re, dots[0].im, dots[1].re, dots[1].im, dots[2].re, dots[2].im, dots[3].re, dots[3].im};
    }
  }

  template <std::size_t N> static auto finish(Sums<Wide, N> total) {
    std::array<double, N> parts{};
    std::ranges::transform(total.values, parts.begin(), to_double<Wide>);
    return std::bit_cast<std::array<std::conditional_t<N == 4, double, std::complex<double>>, 4>>(parts);
  }
};

/// Past its end, the basis repeats its last vector.
template <Scalar T> const PartitionedVector<T>& clamped(Basis<T> basis, Offset k) {
  return *basis[std::min(k, std::ssize(basis) - 1)];
}

/// `V' w`, in one reduction. Collective.
template <Scalar T> Eigen::VectorX<Promoted<T>> dots_with(Basis<T> v, const PartitionedVector<T>& w) {
  Batch batch(w.comm());
  std::vector<Deferred<std::array<Promoted<T>, 4>>> groups;
  for (Offset k = 0; k < std::ssize(v); k += 4) {
    groups.push_back(batch.add(FourDots{}, w, *v[k], clamped(v, k + 1), clamped(v, k + 2), clamped(v, k + 3)));
  }
  batch.run();
  Eigen::VectorX<Promoted<T>> dots(4 * groups.size());
  for (auto next = dots.begin(); const auto& group : groups) {
    next = std::ranges::copy(group.get(), next).out;
  }
  return dots.head(v.size());
}

/// `w += V y`
template <Scalar T> void add_combination(Basis<T> v, const Eigen::VectorX<Promoted<T>>& y, PartitionedVector<T>& w) {
  for (Offset k = 0; k < y.size(); k += 4) {
    std::array<T, 4> f{};
    for (Offset j = k; j < std::min(k + 4, y.size()); ++j) {
      f.at(j - k) = static_cast<T>(y[j]);
    }
    transform(
        w,
        KOKKOS_LAMBDA(T sum, T a, T b, T c, T d) {
          return sum + times(f[0], a) + times(f[1], b) + times(f[2], c) + times(f[3], d);
        },
        w, *v[k], clamped(v, k + 1), clamped(v, k + 2), clamped(v, k + 3));
  }
}

}  // namespace partita::detail
