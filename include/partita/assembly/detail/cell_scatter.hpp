#pragma once

#include <partita/assembly/detail/cell_plan.hpp>

#include <Eigen/Core>

namespace partita::detail {

enum class Outputs : std::uint8_t { matrix, vector, both };

/// Runs the user's function on a cell of one stage and adds its results, on the host or in a kernel.
template <Scalar T> struct CellScatter {
  /// Own rows and ghost rows lie in separate arrays.
  struct Destination {
    T* own = nullptr;
    T* ghosts = nullptr;
  };

  CellStage stage;
  /// The plan's tables.
  const LocalId* cells;
  const LocalId* row_nodes;
  const std::uint8_t* short_positions;
  const LocalId* long_positions;
  const Offset* offsets;
  LocalId own_rows;
  BlockShape block;
  Mirror mirror;
  Destination matrix;
  Destination vector;
  /// On a GPU, the cells of the stage, round by round.
  const LocalId* order = nullptr;

  /// `index` counts within the stage. `scratch` has room for an element matrix and an element vector.
  template <Outputs What, class F> KOKKOS_FUNCTION void assemble(const F& compute, Offset index, T* scratch) const {
    const LocalId cell = cells[stage.cells.begin + index];
    const int height = stage.rows * block.rows;
    Eigen::Map<Eigen::MatrixX<T>> ke(scratch, height, What == Outputs::vector ? 0 : stage.columns * block.columns);
    Eigen::Map<Eigen::VectorX<T>> fe(scratch + ke.size(), What == Outputs::matrix ? 0 : height);
    for (Offset k = 0; k < ke.size() + fe.size(); ++k) {
      scratch[k] = T{};
    }
    if constexpr (What == Outputs::both) {
      compute(cell, ke, fe);
    } else if constexpr (What == Outputs::matrix) {
      compute(cell, ke);
    } else {
      compute(cell, fe);
    }
    add<What>(index, scratch, fe.data());
  }

private:
  /// The sizes of a cell. Those given as template arguments are constants, so that their loops unroll.
  template <int Size, int Nodes> struct Shape {
    KOKKOS_FUNCTION Offset height() const { return Size != 0 ? Size : block.rows; }
    KOKKOS_FUNCTION Offset width() const { return Size != 0 ? Size : block.columns; }
    KOKKOS_FUNCTION Offset rows() const { return Nodes != 0 ? Nodes : nodes.rows; }
    KOKKOS_FUNCTION Offset columns() const { return Nodes != 0 ? Nodes : nodes.columns; }

    BlockShape block;
    BlockShape nodes;
    Offset index;
  };

  /// Scalar cells of four and of eight nodes have kernels of their own, and so have 3x3 blocks.
  template <Outputs What> KOKKOS_FUNCTION void add(Offset index, T* ke, const T* fe) const {
    const BlockShape nodes{.rows = stage.rows, .columns = stage.columns};
    const bool is_scalar = block == BlockShape{};
    if (What == Outputs::vector || short_positions == nullptr) {
      add<What>(Shape<0, 0>{block, nodes, index}, long_positions, ke, fe);
    } else if (is_scalar && stage.rows == 4 && stage.columns == 4) {
      add<What>(Shape<1, 4>{block, nodes, index}, short_positions, ke, fe);
    } else if (is_scalar && stage.rows == 8 && stage.columns == 8) {
      add<What>(Shape<1, 8>{block, nodes, index}, short_positions, ke, fe);
    } else if (is_scalar) {
      add<What>(Shape<1, 0>{block, nodes, index}, short_positions, ke, fe);
    } else if (block == BlockShape{.rows = 3, .columns = 3}) {
      add<What>(Shape<3, 0>{block, nodes, index}, short_positions, ke, fe);
    } else {
      add<What>(Shape<0, 0>{block, nodes, index}, short_positions, ke, fe);
    }
  }

  template <Outputs What, class CellShape, class Position>
  KOKKOS_FUNCTION void add(const CellShape shape, const Position* positions, T* ke, const T* fe) const {
    if constexpr (What != Outputs::vector) {
      if (mirror != Mirror::none) {
        make_mirrored(ke, shape.rows() * shape.height());
      }
      add_matrix(shape, positions + stage.first_position + shape.index * shape.rows() * shape.columns(), ke);
    }
    if constexpr (What != Outputs::matrix) {
      add_vector(shape, fe);
    }
  }

  KOKKOS_FUNCTION void make_mirrored(T* ke, Offset size) const {
    const bool conjugates = is_complex<T> && mirror == Mirror::hermitian;
    for (Offset j = 0; j < size; ++j) {
      for (Offset i = j + 1; i < size; ++i) {
        ke[j * size + i] = conjugates ? conjugate(ke[i * size + j]) : ke[i * size + j];
      }
      if (conjugates) {
        ke[j * size + j] = std::real(ke[j * size + j]);
      }
    }
  }

  template <class CellShape, class Position>
  KOKKOS_FUNCTION void add_matrix(const CellShape shape, const Position* __restrict places,
                                  const T* __restrict ke) const {
    const Offset height = shape.height();
    const Offset width = shape.width();
    const Offset stride = shape.rows() * height;
    for (Offset a = 0; a < shape.rows(); ++a) {
      const LocalId node = row_nodes[stage.first_row + shape.index * shape.rows() + a];
      T* __restrict const row = node < own_rows ? matrix.own + offsets[node] * height * width
                                                : matrix.ghosts + (offsets[node] - offsets[own_rows]) * height * width;
      for (Offset b = 0; b < shape.columns(); ++b) {
        T* const target = row + places[a * shape.columns() + b] * height * width;
        for (Offset i = 0; i < height; ++i) {
          for (Offset j = 0; j < width; ++j) {
            target[i * width + j] += ke[(b * width + j) * stride + a * height + i];
          }
        }
      }
    }
  }

  template <class CellShape> KOKKOS_FUNCTION void add_vector(const CellShape shape, const T* fe) const {
    const Offset height = shape.height();
    for (Offset a = 0; a < shape.rows(); ++a) {
      const Offset node = row_nodes[stage.first_row + shape.index * shape.rows() + a];
      T* const target = node < own_rows ? vector.own + node * height : vector.ghosts + (node - own_rows) * height;
      for (Offset i = 0; i < height; ++i) {
        target[i] += fe[a * height + i];
      }
    }
  }
};

}  // namespace partita::detail
