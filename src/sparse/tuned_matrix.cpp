#include "tuned_matrix.hpp"

#include <partita/core/profile.hpp>

namespace partita::detail {
namespace {

template <Scalar T> Form form_for(const PartitionedSparseMatrix<T>& a, Storage storage, bool reproducible) {
  if (reproducible) {
    return Form::whole_rows;
  }
  // Within the cache, a triangle's scattered writes cost more than its fewer bytes save.
  constexpr std::size_t cached_bytes = std::size_t{3} << 20U;
  const bool tries_triangle = !on_gpu && storage != Storage::general &&
                              (storage == Storage::triangle || a.values().size() * sizeof(T) > cached_bytes);
  return tries_triangle && a.is_locally_hermitian() ? Form::triangle : Form::general;
}

}  // namespace

template <Scalar T>
template <Scalar From>
TunedMatrix<T>::TunedMatrix(const PartitionedSparseMatrix<From>& a, Storage storage, bool reproducible, double factor)
    : columns_(a.columns()), storage_(storage),
      local_(a.local(), columns_.map(Memory::host), form_for(a, storage, reproducible), factor) {}

template <Scalar T>
template <Scalar From>
void TunedMatrix<T>::refill(const PartitionedSparseMatrix<From>& a, double factor) {
  if (const Form form = form_for(a, storage_, local_.form() == Form::whole_rows);
      form == local_.form() && form != Form::whole_rows) {
    local_.refill(a.local(), factor);
  } else {
    local_ = TunedProduct<T>(a.local(), columns_.map(Memory::host), form, factor);
  }
}

template <Scalar T> double TunedMatrix<T>::multiply(T alpha, const Vector& x, T beta, Vector& y, bool with_dot) const {
  const Phase phase("product");
  const T* const input = x.own().data();
  const Product<T> product{
      .alpha = alpha, .x = input, .beta = beta, .y = y.mutable_own().data(), .x_at_rows = with_dot ? input : nullptr};
  if (columns_.comm().size() == 1 && local_.halo().empty()) {
    return local_.multiply_own(product);
  }
  double dot = 0;
  const int width = columns_.block_size();
  columns_.forest().broadcast_during({.from = x.source(width), .to = {local_.halo(), width, local_.halo().owner()}},
                                     [&] { dot = local_.multiply_own(product); });
  return dot + local_.multiply_halo(product);
}

#define PARTITA_INSTANTIATE(T) template class TunedMatrix<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

#define PARTITA_INSTANTIATE_PAIR(T, From)                                                                              \
  template TunedMatrix<T>::TunedMatrix(const PartitionedSparseMatrix<From>&, Storage, bool, double);                   \
  template void TunedMatrix<T>::refill(const PartitionedSparseMatrix<From>&, double);
PARTITA_FOR_EACH_TUNING(PARTITA_INSTANTIATE_PAIR)

}  // namespace partita::detail
