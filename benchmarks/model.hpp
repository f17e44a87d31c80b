#pragma once

#include "harness.hpp"
#include "petsc.hpp"

#include <partita/assembly/element_assembler.hpp>
#include <partita/assembly/mesh.hpp>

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
  };

  /// Those whose meshes are at hand.
  static std::vector<Description> all(const Harness& harness);

  Model(const Harness& harness, const Description& description);

  /// Adds a cell's symmetric matrix and its load.
  void add_element(LocalId cell, double* ke, double* fe) const;
  auto element_function() const {
    return [this](LocalId cell, auto& ke, auto& fe) { add_element(cell, ke.data(), fe.data()); };
  }

  ElementAssembler<double> assembler() const {
    return ElementAssembler<double>(dofs, is_box() ? Mirror::none : Mirror::symmetric);
  }
  LinearSystem<double> constrained_system() const;

  /// An empty PETSc matrix, with room for exactly the right entries if `is_preallocated`.
  Owned<Mat> petsc_matrix(MatType type, bool is_preallocated) const;
  /// Adds every element to a PETSc system, by `MatSetValuesBlocked`.
  void petsc_fill(Mat a, Vec b) const;

  bool is_box() const { return reference_.size() > 0; }
  int element_size() const { return (is_box() ? 8 : 4) * dofs.partition().block_size(); }

  Mesh mesh;
  CellDofs dofs;
  std::vector<LocalId> fixed;
  /// The global nodes of the cells, end to end.
  std::vector<PetscInt> global_nodes;
  /// Chooses the coefficients.
  int seed = 0;

private:
  Eigen::MatrixXd reference_;
  std::vector<PetscInt> own_lengths_;
  std::vector<PetscInt> ghost_lengths_;
};

}  // namespace partita::bench
