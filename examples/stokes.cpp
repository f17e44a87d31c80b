// Stokes flow in a closed square, on Taylor-Hood elements: quadratic velocity and linear pressure. The pressure is
// known up to a constant. MINRES is preconditioned by multigrid for the velocity, and by the pressure's mass matrix
// in place of the Schur complement.
#include "quadratic_triangles.hpp"

#include <partita/partita.hpp>

#include <print>

namespace {

using namespace partita;
using Vector = PartitionedVector<double>;
using Sample = example::Square::Sample;

/// With the pressure `2 x + 2 y`, this flow needs no force. The elements hold both exactly.
Eigen::Vector2d exact_velocity(const Eigen::Vector2d& x) { return x.reverse().cwiseAbs2(); }

void solve_on(const Communicator& world, GlobalId n) {
  const example::Square square(world, n);
  const Dofs velocity = number_dofs(world, square.quadratic_nodes(), {.components = 2});
  const Dofs pressure = number_dofs(world, square.vertices);
  const Fields system({velocity, pressure});

  auto [a, b] = ElementAssembler<double>(system, Mirror::symmetric).assemble([&](LocalId cell, auto& ke, auto& /*fe*/) {
    square.integrate(cell, [&](const Sample& at) {
      for (int axis = 0; axis < 2; ++axis) {
        const auto component = Eigen::seqN(axis, 6, 2);
        ke(component, component) += at.weight * at.gradients.lazyProduct(at.gradients.transpose());
        ke(component, Eigen::seqN(12, 3)) -= at.weight * at.gradients.col(axis).lazyProduct(at.linear.transpose());
      }
    });
  });

  std::vector<double> exact;
  std::vector<LocalId> walls;
  std::vector<double> wall_values;
  for (LocalId id = 0; id < velocity.partition().own_size(); ++id) {
    const Eigen::Vector2d x = square.position(velocity.key(id / 2));
    exact.push_back(exact_velocity(x)[id % 2]);
    if (example::Square::is_on_boundary(x)) {
      walls.push_back(system.dof(0, id));
      wall_values.push_back(exact.back());
    }
  }
  Dirichlet<double>(system.partition(), walls, wall_values).apply(a, b);

  Vector constant_pressure(system.partition());
  extend_from(system.field(1), constant_modes(pressure.partition()).front(), constant_pressure);
  const NullSpace<double> null_space({constant_pressure});

  const auto mass = ElementAssembler<double>(pressure).assemble_matrix([&](LocalId cell, auto& ke) {
    square.integrate(cell, [&](const Sample& at) { ke += at.weight * at.linear.lazyProduct(at.linear.transpose()); });
  });
  const FieldSplit<double> preconditioner(
      a, system.fields(), {Amg(submatrix(a, system.field(0), system.field(0))), ChebyshevIteration(mass)});

  Vector x(system.partition());
  const SolveResult result = minres(a, b, x, preconditioner, {.null_space = &null_space});
  Vector u(velocity.partition());
  restrict_to(system.field(0), x, u);
  const double error = distance(Chebyshev{}, u, Vector(velocity.partition(), exact));
  if (world.is_root()) {
    std::println("{} cells a side: {} after {} iterations, velocity error {:.0e}", n, to_string(result.reason),
                 result.iterations, error);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run(argc, argv, [](const Communicator& world) {
    for (const GlobalId n : {16, 32, 64, 128}) {
      solve_on(world, n);
    }
  });
}
