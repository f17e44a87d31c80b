#pragma once

#include "files.hpp"
#include "hostile_mpi.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/config.hpp>
#include <partita/core/profile.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>
#include <partita/vector/norms.hpp>
#include <partita/vector/transfers.hpp>

#include <Eigen/Core>
#include <gmock/gmock.h>

#include <filesystem>
#include <numeric>
#include <random>

namespace partita::test {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using Complex = std::complex<double>;
using Vector = PartitionedVector<double>;
using Matrix = PartitionedSparseMatrix<double>;
using Scalars = testing::Types<float, double, std::complex<float>, Complex>;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
template <class T> inline constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

const Communicator& world();
/// The same ranks in reproducible mode, and this rank alone in that mode.
const Communicator& reproducible_world();
const Communicator& reproducible_self();
inline int rank() { return world().rank(); }
inline int ranks() { return world().size(); }

/// How often this thread has called `operator new`.
long allocations();
/// The bytes that this thread holds from `operator new`.
long heap_bytes();
/// The most bytes that `work` holds at once, from `operator new` and from Kokkos.
long peak_bytes(const std::function<void()>& work);

/// The message of the `Exception` that `work` raises, or a note that it raised none.
template <class Exception = Error> std::string message_of(const auto& work) {
  try {
    static_cast<void>(work());
  } catch (const Exception& error) {
    return error.what();
  }
  return "(nothing was raised)";
}

/// Ids dealt to ranks by a hash and shuffled there. With three ranks or more, one is empty.
Partition random_partition(const Communicator& comm, GlobalId size, int seed);
/// The rank that `random_partition` gives an id to.
int random_owner(int rank_count, GlobalId id, int seed);

/// A value in the unit square around zero that depends on the arguments alone.
template <Scalar T> constexpr T random_value(std::integral auto... keys) {
  const auto part = [&](int k) { return static_cast<Real<T>>(noise_of(k, keys...) - 0.5); };
  if constexpr (is_complex<T>) {
    return {part(0), part(1)};
  } else {
    return part(0);
  }
}

template <Scalar T> PartitionedVector<T> random_vector(const Partition& partition, int seed) {
  const auto value_at = KOKKOS_LAMBDA(GlobalId id) { return random_value<T>(seed, id); };
  return {partition, value_at};
}

/// A vector from all its values, which every rank knows.
template <Scalar T = double> PartitionedVector<T> vector_of(const Partition& partition, const std::vector<T>& all) {
  std::vector<T> own(partition.own_size());
  for (LocalId i = 0; i < partition.own_size(); ++i) {
    own[i] = all.at(partition.to_global(i));
  }
  return {partition, own};
}

template <Scalar T = double>
PartitionedVector<T> vector_of(const std::vector<T>& all, const Communicator& comm = world()) {
  return vector_of<T>(Partition::uniform(comm, std::ssize(all)), all);
}

/// All values in global order, on every rank. It uses no exchange plan.
template <Scalar T> std::vector<T> all_values(const PartitionedVector<T>& x) {
  std::vector<T> all(x.partition().global_size());
  for (LocalId i = 0; const T value : x.own_values()) {
    all[x.partition().to_global(i++)] = value;
  }
  all_reduce(x.comm(), std::span(all), Op::sum);
  return all;
}

template <Scalar T> Eigen::VectorX<T> column_of(const PartitionedVector<T>& x) {
  return Eigen::VectorX<T>::Map(all_values(x).data(), x.partition().global_size());
}

/// The whole matrix, on every rank.
template <Scalar T> Eigen::MatrixX<T> dense(const PartitionedSparseMatrix<T>& a) {
  Eigen::MatrixX<T> all = Eigen::MatrixX<T>::Zero(a.rows().global_size(), a.columns().global_size());
  for (const auto& [row, column, value] : a.own_triplets()) {
    all(row, column) += value;
  }
  all_reduce(a.comm(), std::span(all.data(), all.size()), Op::sum);
  return all;
}

/// A matrix from all its triplets, of which each rank gives a share, whoever owns the rows.
template <Scalar T>
PartitionedSparseMatrix<T> matrix_of(const Partition& rows, const Partition& columns,
                                     const std::vector<Triplet<T>>& all) {
  const Range share = even_share(std::ssize(all), rows.comm().size(), rows.comm().rank());
  return {rows, columns, std::span(all).subspan(share.begin, share.size())};
}

inline auto near(const std::vector<double>& expected, double tolerance = 1e-12) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

/// Five nodes joined by four elements with the matrix [[1, -1], [-1, 1]]. On two ranks, rank 0 has two
/// elements and owns three nodes, and rank 1 ghosts the middle node.
struct Chain {
  explicit Chain(const Communicator& comm = world());

  Range elements;
  Partition nodes;
  Matrix matrix;
};

/// A folder that all ranks share, removed with this object.
class ScratchFolder {
public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  /// Writes a file once for all ranks, compressed if its name ends in `.gz`.
  std::filesystem::path write(const std::string& name, std::string_view contents) const;

private:
  std::optional<TemporaryFolder> on_root_;
  std::filesystem::path path_;
};

class RealData : public WithData<testing::Test> {};

}  // namespace partita::test
