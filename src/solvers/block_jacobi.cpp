#include <partita/solvers/block_jacobi.hpp>

#include "dense_solver.hpp"
#include "square.hpp"

#include <numeric>

namespace partita {
namespace {

template <Scalar T> CsrMatrix<T> inverse_of_blocks(const PartitionedSparseMatrix<T>& a) {
  using Block = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const LocalId nodes = a.pattern().rows();
  const int size = a.block().rows;
  const HostArray<T> values = a.local().values.on_host();
  const HostArray<T> inverses("inverse blocks", Offset{nodes} * size * size);
  detail::DenseSolver<Promoted<T>> solver;
  Eigen::MatrixX<Promoted<T>> block(size, size);
  Eigen::VectorX<Promoted<T>> column(size);
  for (LocalId node = 0; node < nodes; ++node) {
    const auto position = a.pattern().find(node, node);
    if (position) {
      block = Block::Map(&values[*position * size * size], size, size).template cast<Promoted<T>>();
      solver.factorize(block);
    }
    if (!position || solver.is_singular()) {
      throw LocalError("the diagonal block of node {} is singular", a.rows().nodes().to_global(node));
    }
    for (int j = 0; j < size; ++j) {
      column.setUnit(j);
      solver.solve_in_place(column);
      Block::Map(&inverses[Offset{node} * size * size], size, size).col(j) = column.template cast<T>();
    }
  }
  const HostArray<Offset> offsets("row offsets", Offset{nodes} + 1);
  const HostArray<LocalId> indices("columns", nodes);
  std::ranges::iota(offsets, 0);
  std::ranges::iota(indices, 0);
  return {.pattern = {.columns = nodes, .offsets = Mirrored(offsets), .indices = Mirrored(indices)},
          .block = a.block(),
          .values = inverses.on_device()};
}

}  // namespace

template <Scalar T>
BlockJacobi<T>::BlockJacobi(const PartitionedSparseMatrix<T>& a)
    : inverse_(a.rows(), a.rows().without_ghosts(),
               agree(detail::square(a).comm(), [&] { return inverse_of_blocks(a); })) {}

#define PARTITA_INSTANTIATE(T) template class BlockJacobi<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
