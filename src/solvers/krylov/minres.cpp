#include "cycle.hpp"

namespace partita::detail {

/// The method of Paige and Saunders (1975). It minimizes the residual in the preconditioner's norm, so the
/// residual itself is carried along for its 2-norm. The Lanczos vectors `v` and `z = M v` are `beta` too long.
template <Scalar T> void run_minres(Cycle<T>& cycle) {
  using R = Real<T>;
  auto& v = cycle.vector();
  auto& z = cycle.vector();
  auto& q = cycle.vector();
  auto& previous_v = cycle.zeros();
  auto& next_z = cycle.vector();
  auto& w = cycle.zeros();
  auto& previous_w = cycle.zeros();
  copy(cycle.r, v);
  double beta = std::sqrt(cycle.preconditioner.apply_and_dot(v, z));
  if (std::isnan(beta) || beta == 0) {
    return cycle.give_up(std::isfinite(norm(z)) ? Reason::indefinite : Reason::not_finite);
  }
  double previous_beta = beta;
  double phi = beta;
  double cosine = -1;
  double sine = 0;
  for (double delta_bar = 0, epsilon = 0;;) {
    const double alpha = cycle.a.apply_and_dot(z, q) / beta / beta;
    const std::array lanczos{static_cast<R>(1 / beta), static_cast<R>(alpha / beta),
                             static_cast<R>(beta / previous_beta)};
    transform(
        previous_v,
        KOKKOS_LAMBDA(T q_i, T v_i, T old) { return lanczos[0] * q_i - lanczos[1] * v_i - lanczos[2] * old; }, q, v,
        previous_v);
    std::swap(v, previous_v);
    const double vz = cycle.preconditioner.apply_and_dot(v, next_z);
    if (!std::isfinite(vz) || vz < 0) {
      return cycle.give_up(vz < 0 ? Reason::indefinite : Reason::not_finite);
    }
    const double next_beta = std::sqrt(vz);

    const double delta = cosine * delta_bar + sine * alpha;
    const double gamma_bar = sine * delta_bar - cosine * alpha;
    const double gamma = std::hypot(gamma_bar, next_beta);
    if (gamma <= 10 * std::numeric_limits<R>::epsilon() * std::hypot(alpha, delta)) {
      return cycle.interrupt(Reason::breakdown);
    }
    const std::array direction{static_cast<R>(1 / beta / gamma), static_cast<R>(delta / gamma),
                               static_cast<R>(epsilon / gamma)};
    epsilon = sine * next_beta;
    delta_bar = -cosine * next_beta;
    cosine = gamma_bar / gamma;
    sine = next_beta / gamma;
    const std::array update{static_cast<R>(cosine * phi * cycle.scale), static_cast<R>(sine * sine),
                            static_cast<R>(cosine * phi / gamma)};
    phi *= sine;
    for_each_entry(
        KOKKOS_LAMBDA(T & x_i, T & r_i, T & old, T w_i, T z_i, T v_i) {
          old = direction[0] * z_i - direction[1] * w_i - direction[2] * old;
          x_i += update[0] * old;
          r_i = update[1] * r_i - update[2] * v_i;
        },
        cycle.x, cycle.r, previous_w, w, z, v);
    std::swap(w, previous_w);
    std::swap(z, next_z);
    previous_beta = std::exchange(beta, next_beta);
    if (!cycle.proceeds(norm(cycle.r)) || beta == 0) {
      return;
    }
  }
}

#define PARTITA_INSTANTIATE(T) template void run_minres(Cycle<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita::detail
