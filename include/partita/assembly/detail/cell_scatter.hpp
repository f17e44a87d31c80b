#pragma once

#include <partita/assembly/detail/cell_plan.hpp>

#include <Eigen/Core>

namespace partita {

/// What element matrices are made before they are added. The triangle below the diagonal is overwritten.
enum class Mirror : std::uint8_t { none, symmetric, hermitian };

namespace detail {

enum class Outputs : std::uint8_t { matrix, vector, both };

/// Runs the user's function on a cell and adds its results, on the host or in a kernel.
template <Scalar T> struct CellScatter {
  /// Own rows and ghost rows lie in separate arrays.
  struct Destination {
    T* own = nullptr;
    T* ghosts = nullptr;
  };

  const CellRecord* records;
  const LocalId* row_nodes;
  const std::uint8_t* short_positions;
  const LocalId* long_positions;
  const Offset* offsets;
  LocalId own_rows;
  BlockShape block;
  Mirror mirror;
  Destination matrix;
  Destination vector;

  /// `scratch` has room for an element matrix and an element vector.
  template <Outputs What, class F> KOKKOS_FUNCTION void assemble(const F& compute, Offset index, T* scratch) const {
    const CellRecord record = records[index];
    const int height = record.rows * block.rows;
    Eigen::Map<Eigen::MatrixX<T>> ke(scratch, height, What == Outputs::vector ? 0 : record.columns * block.columns);
    Eigen::Map<Eigen::VectorX<T>> fe(scratch + ke.size(), What == Outputs::matrix ? 0 : height);
    for (Offset k = 0; k < ke.size() + fe.size(); ++k) {
      scratch[k] = T{};
    }
    if constexpr (What == Outputs::both) {
      compute(record.cell, ke, fe);
    } else if constexpr (What == Outputs::matrix) {
      compute(record.cell, ke);
    } else {
      compute(record.cell, fe);
    }
    if constexpr (What != Outputs::vector) {
      if (mirror != Mirror::none) {
        make_mirrored(scratch, height);
      }
      short_positions != nullptr ? add_matrix(record, short_positions, scratch)
                                 : add_matrix(record, long_positions, scratch);
    }
    if constexpr (What != Outputs::matrix) {
      add_vector(record, fe.data());
    }
  }

private:
  KOKKOS_FUNCTION void make_mirrored(T* ke, int size) const {
    for (int j = 0; j < size; ++j) {
      for (int i = j + 1; i < size; ++i) {
        ke[j * size + i] = mirror == Mirror::hermitian ? conjugate(ke[i * size + j]) : ke[i * size + j];
      }
      ke[j * size + j] = mirror == Mirror::hermitian ? std::real(ke[j * size + j]) : ke[j * size + j];
    }
  }

  template <class Position>
  KOKKOS_FUNCTION void add_matrix(const CellRecord& record, const Position* positions, const T* ke) const {
    if (block == BlockShape{}) {
      add_blocks<1>(record, positions, ke);
    } else if (block == BlockShape{.rows = 3, .columns = 3}) {
      add_blocks<3>(record, positions, ke);
    } else {
      add_blocks<0>(record, positions, ke);
    }
  }

  /// `Size` is the side of a square block, or zero for any shape.
  template <int Size, class Position>
  KOKKOS_FUNCTION void add_blocks(const CellRecord record, const Position* positions, const T* __restrict ke) const {
    const Offset height = Size != 0 ? Size : block.rows;
    const Offset width = Size != 0 ? Size : block.columns;
    const Offset stride = record.rows * height;
    for (Offset a = 0; a < record.rows; ++a) {
      const LocalId node = row_nodes[record.first_row + a];
      T* __restrict const row = node < own_rows ? matrix.own + offsets[node] * height * width
                                                : matrix.ghosts + (offsets[node] - offsets[own_rows]) * height * width;
      const Position* __restrict const places = positions + record.first_position + a;
      for (Offset b = 0; b < record.columns; ++b) {
        T* const target = row + places[b * record.rows] * height * width;
        for (Offset i = 0; i < height; ++i) {
          for (Offset j = 0; j < width; ++j) {
            target[i * width + j] += ke[(b * width + j) * stride + a * height + i];
          }
        }
      }
    }
  }

  KOKKOS_FUNCTION void add_vector(const CellRecord& record, const T* fe) const {
    for (int a = 0; a < record.rows; ++a) {
      const Offset node = row_nodes[record.first_row + a];
      T* const target =
          node < own_rows ? vector.own + node * block.rows : vector.ghosts + (node - own_rows) * block.rows;
      for (int i = 0; i < block.rows; ++i) {
        target[i] += fe[a * block.rows + i];
      }
    }
  }
};

}  // namespace detail
}  // namespace partita
