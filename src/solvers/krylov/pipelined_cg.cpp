#include "cycle.hpp"

#include <partita/vector/batch.hpp>
#include <partita/vector/measures.hpp>

namespace partita::detail {
namespace {

/// The real parts of `dot(r, r)`, `dot(r, u)` and `dot(w, u)`.
struct ThreeDots : ReducedByKind {
  template <class V> PARTITA_INLINE auto term(V r, V u, V w) const {
    return Sums{abs2(r), real(conj(r) * u), real(conj(w) * u)};
  }
  static std::array<double, 3> finish(Sums<Wide, 3> total) {
    return {to_double(total[0]), to_double(total[1]), to_double(total[2])};
  }
};

}  // namespace

/// The method of Ghysels and Vanroose (2014), with `u = M r` and `w = A u`.
template <Scalar T> void run_pipelined_cg(Cycle<T>& cycle) {
  using R = Real<T>;
  // The recurrences drift from the vectors that they stand for, so a cycle ends well before rounding does.
  const double drift = std::sqrt(std::numeric_limits<R>::epsilon()) / 100;
  auto& u = cycle.vector();
  auto& w = cycle.vector();
  auto& m = cycle.vector();
  auto& n = cycle.vector();
  auto& p = cycle.zeros();
  auto& s = cycle.zeros();
  auto& q = cycle.zeros();
  auto& z = cycle.zeros();
  cycle.preconditioner.apply(cycle.r, u);
  cycle.a.apply(u, w);
  for (double previous_ru = 0, previous_pap = 0;;) {
    Batch batch(u.comm());
    const auto dots = batch.add(ThreeDots{}, cycle.r, u, w);
    Pending reduction = batch.begin();
    cycle.preconditioner.apply(w, m);
    cycle.a.apply(m, n);
    reduction.wait();

    const auto [rr, ru, wu] = dots.get();
    const bool is_first = previous_ru == 0;
    if (!is_first && (!cycle.proceeds(std::sqrt(rr)) || std::sqrt(rr) < drift)) {
      return;
    }
    const double ratio = is_first ? 0 : ru / previous_ru;
    const double pap = wu - ratio * ratio * previous_pap;
    if (!std::isfinite(pap)) {
      return cycle.give_up(Reason::not_finite);
    }
    if (ru == 0 || pap == 0 || ratio < 0 || (!is_first && (pap < 0) != (previous_pap < 0))) {
      return cycle.interrupt(Reason::indefinite);
    }

    const auto alpha = static_cast<R>(ru / pap);
    const auto beta = static_cast<R>(ratio);
    const auto step = static_cast<R>(alpha * cycle.scale);
    for_each_entry(
        KOKKOS_LAMBDA(T & x_i, T & r_i, T & u_i, T & w_i, T & p_i, T & s_i, T & q_i, T & z_i, T m_i, T n_i) {
          p_i = u_i + beta * p_i;
          s_i = w_i + beta * s_i;
          q_i = m_i + beta * q_i;
          z_i = n_i + beta * z_i;
          x_i += step * p_i;
          r_i -= alpha * s_i;
          u_i -= alpha * q_i;
          w_i -= alpha * z_i;
        },
        cycle.x, cycle.r, u, w, p, s, q, z, m, n);
    previous_ru = ru;
    previous_pap = pap;
  }
}

#define PARTITA_INSTANTIATE(T) template void run_pipelined_cg(Cycle<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
