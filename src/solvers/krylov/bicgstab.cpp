#include "cycle.hpp"

namespace partita::detail {

/// The method of van der Vorst (1992), preconditioned from the right.
template <Scalar T> void run_bicgstab(Cycle<T>& cycle) {
  using S = Promoted<T>;
  auto& r = cycle.r;
  auto& shadow = cycle.vector();
  auto& p = cycle.vector();
  auto& v = cycle.vector();
  auto& y = cycle.vector();
  auto& z = cycle.vector();
  auto& t = cycle.vector();
  copy(r, shadow);
  copy(r, p);
  for (S rho = dot(shadow, r);;) {
    cycle.preconditioner.apply(p, y);
    cycle.a.apply(y, v);
    const S sigma = dot(shadow, v);
    if (!std::isfinite(std::abs(sigma))) {
      return cycle.give_up(Reason::not_finite);
    }
    const auto alpha = static_cast<T>(rho / sigma);
    if (!std::isfinite(std::abs(alpha))) {
      return cycle.interrupt(Reason::breakdown);
    }
    axpy(-alpha, v, r);

    cycle.preconditioner.apply(r, z);
    cycle.a.apply(z, t);
    const double length = norm(t);
    const auto omega = static_cast<T>(length == 0 ? S{} : dot(t, r) / length / length);
    const auto scale = static_cast<Real<T>>(cycle.scale);
    for_each_entry(
        KOKKOS_LAMBDA(T & x_i, T & r_i, T y_i, T z_i, T t_i) {
          x_i += scale * (times(alpha, y_i) + times(omega, z_i));
          r_i -= times(omega, t_i);
        },
        cycle.x, r, y, z, t);
    if (!cycle.proceeds(norm(r))) {
      return;
    }

    const S previous_rho = std::exchange(rho, dot(shadow, r));
    if (rho == S{} || omega == T{}) {
      return cycle.interrupt(Reason::breakdown);
    }
    const T beta = static_cast<T>(rho / previous_rho) * (alpha / omega);
    transform(p, KOKKOS_LAMBDA(T r_i, T p_i, T v_i) { return r_i + times(beta, p_i - times(omega, v_i)); }, r, p, v);
  }
}

#define PARTITA_INSTANTIATE(T) template void run_bicgstab(Cycle<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
