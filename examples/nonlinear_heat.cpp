// Steady heat flow with the conductivity 1 + u, on quadratic elements, by Newton's method.
//
//   example_nonlinear_heat CHECKPOINT STEPS
//
// resumes from the checkpoint if there is one, on any number of ranks, and writes it again after its steps.
#include "quadratic_triangles.hpp"

#include <partita/partita.hpp>

#include <print>

namespace {

using namespace partita;
using Vector = PartitionedVector<double>;

/// `u + u^2 / 2` is harmonic.
double exact(const Eigen::Vector2d& x) { return std::sqrt(1 + 3 * x[0] + 5 * x[0] * x[1]) - 1; }

void simulate(const Communicator& world, const std::filesystem::path& checkpoint, int steps) {
  const example::Square square(world, 24);
  const Dofs dofs = number_dofs(world, square.quadratic_nodes());
  std::vector<double> exact_values;
  std::vector<LocalId> walls;
  std::vector<double> wall_values;
  for (LocalId node = 0; node < dofs.partition().own_size(); ++node) {
    const Eigen::Vector2d x = square.position(dofs.key(node));
    exact_values.push_back(exact(x));
    if (example::Square::is_on_boundary(x)) {
      walls.push_back(node);
      wall_values.push_back(exact(x));
    }
  }
  Dirichlet<double> fixed(dofs.partition(), walls, wall_values);

  const bool resumes = broadcast(world, std::filesystem::exists(checkpoint));
  Vector u = resumes ? from_key_order(dofs, VectorFile(world, checkpoint).read<double>()) : Vector(dofs.partition());
  fixed.impose(u);

  ElementAssembler<double> assembler(dofs);
  auto [jacobian, residual] = assembler.assemble([](LocalId, auto&, auto&) {});
  for (int step = 0; step < steps; ++step) {
    const CellValues<double> values(dofs, u);
    assembler.refill(jacobian, residual, [&](LocalId cell, auto& ke, auto& fe) {
      const Eigen::Vector<double, 6> ue = values(cell);
      square.integrate(cell, [&](const example::Square::Sample& at) {
        const double conductivity = 1 + at.quadratic.dot(ue);
        const Eigen::Vector<double, 6> slopes = at.gradients * (at.gradients.transpose() * ue);
        fe += at.weight * conductivity * slopes;
        ke += at.weight * (conductivity * at.gradients.lazyProduct(at.gradients.transpose()) +
                           slopes.lazyProduct(at.quadratic.transpose()));
      });
    });
    fixed.apply(jacobian);
    fixed.apply_homogeneous(residual);
    Vector correction(dofs.partition());
    if (const SolveResult result = gmres(jacobian, residual, correction, Amg(jacobian)); !result.converged()) {
      throw Error("the linear solve failed: {}", to_string(result.reason));
    }
    axpy(-1, correction, u);
  }
  write_petsc_binary(checkpoint, in_key_order(dofs, u));

  const double error = distance(Chebyshev{}, u, Vector(dofs.partition(), exact_values));
  if (world.is_root()) {
    std::println("largest error {:.3e}", error);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [&](const Communicator& world) {
    if (argc != 3) {
      throw Error("usage: example_nonlinear_heat CHECKPOINT STEPS");
    }
    simulate(world, argv[1], std::stoi(argv[2]));
  });
}
