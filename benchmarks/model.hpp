#pragma once

#include "harness.hpp"
#include "petsc.hpp"

#include <partita/assembly/element_assembler.hpp>
#include <partita/assembly/mesh.hpp>
#include <partita/solvers/multigrid/amg.hpp>

namespace partita::bench {

/// A finite-element problem that both sides assemble from the same cells with the same element function. Its
/// coefficient jumps between 1 and 10 from cell to cell, and the side `x = 0` is fixed.
class Model {
public:
  struct Description {
    std::string name;
    int components;
    /// Nodes along each side of a box of hexahedra, or the name of a mesh of tetrahedra.
    std::variant<GlobalId, std::string> mesh;
    bool is_large;
    int dimension = 3;
    /// Tetrahedra get a node on each edge.
    bool is_quadratic = false;

    /// The four large problems that every job runs on.
    bool is_main() const { return is_large && dimension == 3 && !is_quadratic; }
  };

  /// The wanted ones whose meshes are at hand, or none unless a job of `group` is wanted.
  static std::vector<Description> all(const Harness& harness, std::string_view group);

  Model(const Harness& harness, const Description& description);

  /// Adds a cell's symmetric matrix and its load.
  void add_element(LocalId cell, double* ke, double* fe) const;
  auto element_function() const {
    return on_threads([this](LocalId cell, auto& ke, auto& fe) { add_element(cell, ke.data(), fe.data()); });
  }

  ElementAssembler<double> assembler() const {
    return ElementAssembler<double>(dofs, is_box() ? Mirror::none : Mirror::symmetric);
  }
  LinearSystem<double> constrained_system() const;
  Amg<double> multigrid(const PartitionedSparseMatrix<double>& a) const;
  /// From the mesh to the solution, whose norm it returns.
  double solve() const;

  /// An empty PETSc matrix, with room for exactly the right entries if `is_preallocated`.
  Owned<Mat> petsc_matrix(MatType type, bool is_preallocated) const;
  /// Adds every element to a PETSc system, by `MatSetValuesBlocked`.
  void petsc_fill(Mat a, Vec b) const;

  bool is_box() const { return reference_.size() > 0; }
  int element_size() const { return nodes_per_cell_ * dofs.partition().block_size(); }

  Mesh mesh;
  Dofs numbering;
  CellDofs dofs;
  std::vector<LocalId> fixed;
  /// The global nodes of the cells, end to end.
  std::vector<PetscInt> global_nodes;
  /// Chooses the coefficients.
  int seed = 0;

private:
  int nodes_per_cell_;
  Eigen::MatrixXd reference_;
  std::vector<PetscInt> own_lengths_;
  std::vector<PetscInt> ghost_lengths_;
};

/// Returns the solution's norm.
double solve(const PartitionedSparseMatrix<double>& a, const PartitionedVector<double>& b, const Amg<double>& amg);

}  // namespace partita::bench
