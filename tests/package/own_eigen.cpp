// Uses the same Eigen templates as the library, under this project's own compiler flags. If the linker merged the
// two copies, memory would be freed, or read, with another alignment than it was made with.
#include <partita/partita.hpp>

#include <Eigen/Dense>
#include <Eigen/SparseCholesky>

#include <print>

using namespace partita;

int main(int argc, char** argv) {
  return run(argc, argv, [](const Communicator& world) {
    const gallery::Box box{.nodes = 6};
    const auto a = gallery::elasticity(world, box);
    const auto exact = PartitionedVector<double>(a.rows(), KOKKOS_LAMBDA(GlobalId id) { return noise_of(id); });
    PartitionedVector<double> b(a.rows());
    a.apply(exact, b);

    const auto error_of = [&](Method method, const auto& preconditioner) {
      PartitionedVector<double> x(a.rows());
      const bool converged = method(a, b, x, preconditioner, {.relative_tolerance = 1e-12}).converged();
      return converged ? distance(Euclidean{}, x, exact) : 1;
    };
    double error =
        error_of(cg, Amg<double>(a, rigid_body_modes(gallery::coordinates(world, box)))) + error_of(gmres, Direct(a));

    const Partition root = Partition::on_one_rank(world, a.rows().nodes().global_size()).with_block_size(3);
    const EigenRows rows(redistributed(a, root, root));
    const Eigen::SparseMatrix<double> sparse = rows.map();
    const std::vector<double> load = gather(b);
    const std::vector<double> expected = gather(exact);
    if (world.is_root()) {
      const Eigen::VectorXd right = Eigen::VectorXd::Map(load.data(), sparse.rows());
      const Eigen::VectorXd dense_x = Eigen::FullPivLU<Eigen::MatrixXd>(Eigen::MatrixXd(sparse)).solve(right);
      const Eigen::VectorXd sparse_x = Eigen::SimplicialLLT<Eigen::SparseMatrix<double>>(sparse).solve(right);
      error += (dense_x - Eigen::VectorXd::Map(expected.data(), sparse.rows())).norm() + (sparse_x - dense_x).norm();
      std::println("the solutions {}", error < 1e-7 ? "agree" : compose("differ by {}", error));
    }
  });
}
