#include <partita/vector/norms.hpp>

#include <partita/comm/collectives.hpp>
#include <partita/vector/measures.hpp>

namespace partita::detail {
namespace {

constexpr GlobalId no_id = std::numeric_limits<GlobalId>::max();

/// The lowest global id on this rank whose entry is `value`, or NaN like it.
template <class Space, class T> GlobalId lowest_id_of(const Entries<T>& x, double value, GlobalId first_id) {
  const bool has_ids = x.partition != nullptr;
  const bool counts_nodes = x.component.has_value();
  const IdMap ids = has_ids ? x.partition->map(x.memory) : IdMap{};
  const T* const data = x.data;
  const Offset stride = x.stride;
  const auto visit = KOKKOS_LAMBDA(Offset i, GlobalId & lowest) {
    if (data[i * stride] == value || std::isnan(data[i * stride])) {
      const auto local = static_cast<LocalId>(i);
      const GlobalId id = !has_ids ? first_id + i : counts_nodes ? ids.global_node(local) : ids.to_global(local);
      lowest = id < lowest ? id : lowest;
    }
  };
  GlobalId result = no_id;
  Kokkos::parallel_reduce("partita::lowest_id", Kokkos::RangePolicy<Space, Kokkos::IndexType<Offset>>(0, x.size), visit,
                          Kokkos::Min<GlobalId>(result));
  return result;
}

}  // namespace

template <Scalar T> double norm(const Entries<T>& x, double p) {
  if (p == 2) {
    return measure(Norm2{}, x);
  }
  if (p == 1) {
    return measure(Norm1{}, x);
  }
  return p == infinity ? measure(NormInf{}, x) : measure(NormP(p), x);
}

template <Scalar T> Promoted<T> dot(const Entries<T>& x, const Entries<T>& y) { return measure(Dot{}, x, y); }

template <Scalar T> Promoted<T> sum(const Entries<T>& x) { return measure(Sum{}, x); }

template <std::floating_point T> double extreme(const Entries<T>& x, Op op) {
  return op == Op::max ? measure(Max{}, x) : measure(Min{}, x);
}

template <std::floating_point T> Extremum find_extreme(const Entries<T>& x, Op op) {
  const double value = extreme(x, op);
  const GlobalId first_id = x.partition == nullptr ? exclusive_sum(*x.comm, x.size) : 0;
  const GlobalId mine = x.memory == Memory::host ? lowest_id_of<Kokkos::DefaultHostExecutionSpace>(x, value, first_id)
                                                 : lowest_id_of<ExecutionSpace>(x, value, first_id);
  const GlobalId id = all_reduce(*x.comm, mine, Op::min);
  return {.value = value, .id = id == no_id ? absent : id};
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template double norm(const Entries<T>&, double);                                                                     \
  template Promoted<T> dot(const Entries<T>&, const Entries<T>&);                                                      \
  template Promoted<T> sum(const Entries<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

template double extreme(const Entries<float>&, Op);
template double extreme(const Entries<double>&, Op);
template Extremum find_extreme(const Entries<float>&, Op);
template Extremum find_extreme(const Entries<double>&, Op);

}  // namespace partita::detail
