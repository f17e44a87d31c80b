#include <partita/solvers/subdomains.hpp>

#include "../sparse/ghost_rows.hpp"
#include "host_solve.hpp"
#include "local_solver.hpp"
#include "square.hpp"

#include <partita/core/profile.hpp>
#include <partita/sparse/algebra.hpp>
#include <partita/sparse/redistribution.hpp>
#include <partita/vector/transfers.hpp>

namespace partita {
namespace {

using detail::LocalMatrix;
using detail::LocalSolver;

/// The rows and columns of `a`, which has blocks of one, at the local ids of `subdomain`.
template <Scalar T>
LocalMatrix<Promoted<T>> restricted_to(const Partition& subdomain, const PartitionedSparseMatrix<T>& a) {
  const detail::GhostRows ghosts(subdomain, a.columns(), a.pattern());
  const HostArray<T> own_values = a.local().values.on_host();
  const Buffer<T> ghost_values = ghosts.fetch(own_values, {});
  return agree(a.comm(), [&] {
    const LocalId own = subdomain.own_size();
    const IdMap from = ghosts.columns().map(Memory::host);
    const IdMap to = subdomain.map(Memory::host);
    LocalMatrix<Promoted<T>> local(subdomain.local_size(), subdomain.local_size());
    local.reserve(narrow<int>(own_values.size() + ghost_values.size(), "the number of a subdomain's entries"));
    std::vector<std::pair<LocalId, T>> entries;
    for (LocalId row = 0; row < local.rows(); ++row) {
      const T* value = row < own ? own_values.data() + a.pattern().row(row).begin
                                 : ghost_values.data() + ghosts.rows().offsets[row - own];
      entries.clear();
      for (const LocalId column : row < own ? a.pattern().columns_in(a.pattern().row(row)) : ghosts.rows()[row - own]) {
        entries.emplace_back(column < own ? column : to.local_node(from.global_node(column)), *value++);
      }
      // The edge of the subdomain may cut off all of another rank's row.
      if (row >= own && std::ranges::all_of(
                            entries, [](const auto& entry) { return entry.first == absent || entry.second == T{}; })) {
        entries = {{row, T{1}}};
      }
      std::ranges::sort(entries, {}, &std::pair<LocalId, T>::first);
      local.startVec(row);
      for (const auto& [column, entry] : entries) {
        if (column != absent) {
          local.insertBack(row, column) = entry;
        }
      }
    }
    local.finalize();
    return local;
  });
}

/// Solves on each rank's local ids, and sums the results or keeps the own ones.
template <Scalar T> class SubdomainSolve {
public:
  SubdomainSolve(const PartitionedSparseMatrix<T>& blocked, const SchwarzOptions& options, const auto& make_solver)
      : local_(blocked.rows()), has_overlap_(options.overlap > 0), is_restricted_(options.restricted) {
    const Phase phase("subdomain set-up");
    require_same(blocked.comm(), options.overlap, "the overlap");
    if (options.overlap < 0) {
      throw Error("the overlap must not be negative, but is {}", options.overlap);
    }
    const PartitionedSparseMatrix<T> a = unblocked(detail::square(blocked));
    Partition subdomain = has_overlap_ ? a.columns() : a.columns().without_ghosts();
    for (int layer = 1; layer < options.overlap; ++layer) {
      subdomain = detail::GhostRows(subdomain, a.columns(), a.pattern()).columns();
    }
    const LocalMatrix<Promoted<T>> matrix = restricted_to(subdomain, a);
    solver_ = agree(a.comm(), [&] { return make_solver(matrix); });
    local_ = PartitionedVector<T>(subdomain);
  }

  void apply(const PartitionedVector<T>& x, PartitionedVector<T>& y) const {
    copy(x, local_);
    if (has_overlap_) {
      local_.consistent();
    }
    detail::fetch(has_overlap_ ? local_.local() : local_.own(), values_);
    solver_(values_);
    if (has_overlap_ && !is_restricted_) {
      local_.contribute([&](View<T> entries) { detail::deliver(values_, entries); });
      local_.assemble();
    } else {
      detail::deliver(values_, local_.mutable_own());
    }
    copy(local_, y);
  }

private:
  LocalSolver<Promoted<T>> solver_;
  mutable PartitionedVector<T> local_;
  mutable Eigen::VectorX<Promoted<T>> values_;
  bool has_overlap_;
  bool is_restricted_;
};

/// Applies an operator that lives on another partition.
template <Scalar T> struct Elsewhere {
  void apply(const PartitionedVector<T>& x, PartitionedVector<T>& y) const {
    redistribute(plan, x, input);
    inner.apply(input, output);
    redistribute_back(plan, output, y);
  }

  Redistribution plan;
  Operator<T> inner;
  mutable PartitionedVector<T> input{plan.to()};
  mutable PartitionedVector<T> output{plan.to()};
};

template <Scalar T> Elsewhere<T> factorized_on_root(const PartitionedSparseMatrix<T>& a) {
  const Partition root =
      Partition::on_one_rank(a.comm(), a.rows().nodes().global_size()).with_block_size(a.block().rows);
  return {.plan = {a.rows(), root},
          .inner = Schwarz<T>(redistributed(a, root, root), {.overlap = 0, .factorization = Factorization::complete})};
}

}  // namespace

template <Scalar T>
GaussSeidel<T>::GaussSeidel(const PartitionedSparseMatrix<T>& a)
    : Operator<T>(SubdomainSolve<T>(a, {.overlap = 0}, [&](const LocalMatrix<Promoted<T>>& local) {
        for (LocalId row = 0; row < local.rows(); ++row) {
          if (local.coeff(row, row) == Promoted<T>{}) {
            throw LocalError("row {} has a zero on the diagonal, which Gauss-Seidel would divide by",
                             a.rows().to_global(row));
          }
        }
        return detail::gauss_seidel_sweeps(local);
      })) {}

template <Scalar T>
Schwarz<T>::Schwarz(const PartitionedSparseMatrix<T>& a, const SchwarzOptions& options)
    : Operator<T>(SubdomainSolve<T>(a, options, [&](const LocalMatrix<Promoted<T>>& local) {
        return detail::factorized(local, options.factorization);
      })) {}

template <Scalar T>
Direct<T>::Direct(const PartitionedSparseMatrix<T>& a) : Operator<T>(factorized_on_root(detail::square(a))) {}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template class GaussSeidel<T>;                                                                                       \
  template class Schwarz<T>;                                                                                           \
  template class Direct<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
