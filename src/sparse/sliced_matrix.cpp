#include "sliced_matrix.hpp"

namespace partita::detail {
namespace {

/// Copies CSR entries to their slices, one lane per call.
template <class T, class From> struct SliceFiller {
  using R = Real<T>;

  const Slice* slices;
  const LocalId* indices;
  const Range* sources;
  const LocalId* columns;
  const From* from;
  From factor;
  R* to;
  int reals_per_block;
  LocalId first_column;
  bool is_triangle;

  PARTITA_INLINE void fill(Offset slice_index, int lane) const {
    const Slice slice = slices[slice_index];
    const int height = slice.kind == Slice::Kind::single ? 1 : slice_height<T>;
    if (lane >= height || slice.steps == 0) {
      return;
    }
    const Range entries = sources[slice_index * slice_height<T> + lane];
    const bool is_runs = slice.kind == Slice::Kind::runs;
    const LocalId row = is_runs ? slice.base + lane : indices[slice.first_index + lane];
    const bool has_gaps = is_runs && entries.size() < slice.steps;
    const Offset halved = is_triangle && entries.size() > 0 && columns[entries.end - 1] == row ? entries.end - 1 : -1;
    R* target = to + slice.first_block * reals_per_block + lane;
    Offset entry = entries.begin;
    for (LocalId step = 0; step < slice.steps; ++step, target += Offset{height} * reals_per_block) {
      const bool is_stored = entry < entries.end &&
                             (!has_gaps || columns[entry] - first_column - row == indices[slice.first_index + step]);
      const From weight = entry == halved ? factor / 2 : factor;
      if (reals_per_block == 1) {
        *target = is_stored ? static_cast<R>(weight * from[entry]) + R{0} : padding<R>;
      } else {
        for (int k = 0; k < reals_per_block; ++k) {
          target[Offset{k} * height] =
              is_stored ? static_cast<R>(weight * from[entry * reals_per_block + k]) + R{0} : padding<R>;
        }
      }
      entry += is_stored ? 1 : 0;
    }
  }
};

}  // namespace

template <Scalar T>
SlicedMatrix<T>::SlicedMatrix(const CsrPattern& pattern, BlockShape block, const Selection& selection,
                              std::span<const LocalId> cuts)
    : block_(block), layout_(pattern, selection, cuts, slice_height<T>, block.size() * sizeof(T)),
      values_("slice values", layout_.blocks * block.size() * (is_complex<T> ? 2 : 1)) {}

template <Scalar T> template <Scalar From> void SlicedMatrix<T>::fill(const CsrMatrix<From>& matrix, double factor) {
  const SliceFiller<T, Real<From>> filler{.slices = layout_.slices.data(),
                                          .indices = layout_.indices.data(),
                                          .sources = layout_.sources.data(),
                                          .columns = matrix.pattern.indices.device.data(),
                                          .from = reinterpret_cast<const Real<From>*>(matrix.values.data()),
                                          .factor = static_cast<Real<From>>(factor),
                                          .to = values_.data(),
                                          .reals_per_block = block_.size() * (is_complex<T> ? 2 : 1),
                                          .first_column = layout_.first_column,
                                          .is_triangle = layout_.is_triangle};
  for_each_index(
      "partita::fill_slices", layout_.sources.size(),
      KOKKOS_LAMBDA(Offset k) { filler.fill(k / slice_height<T>, static_cast<int>(k % slice_height<T>)); });
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template SlicedMatrix<T>::SlicedMatrix(const CsrPattern&, BlockShape, const Selection&, std::span<const LocalId>);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

#define PARTITA_INSTANTIATE_PAIR(T, From) template void SlicedMatrix<T>::fill(const CsrMatrix<From>&, double);
PARTITA_FOR_EACH_TUNING(PARTITA_INSTANTIATE_PAIR)

}  // namespace partita::detail
