#pragma once

#include <partita/io/matrix_market.hpp>

namespace partita::detail {

/// Reads a matrix of one row or one column as a column, so that the ranks share its entries. Collective.
template <Scalar T>
PartitionedSparseMatrix<T> read_market_column(const Communicator& comm, const std::filesystem::path& path);

}  // namespace partita::detail
