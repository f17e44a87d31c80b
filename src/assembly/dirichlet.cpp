#include <partita/assembly/dirichlet.hpp>

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>
#include <partita/distance/distance.hpp>
#include <partita/distance/minkowski.hpp>
#include <partita/sparse/block_rows.hpp>
#include <partita/vector/norms.hpp>
#include <partita/vector/transfers.hpp>

namespace partita {
namespace {

/// What the ranks say of one dof. Adding keeps the first value, and the first that differs from it.
template <Scalar T> struct Claim {
  T value{};
  T rival{};
  bool is_fixed = false;

  constexpr Claim operator+(const Claim& other) const {
    if (!is_fixed || (other.is_fixed && other.value != other.rival)) {
      return other;
    }
    return other.is_fixed && other.value != value ? Claim{.value = value, .rival = other.value, .is_fixed = true}
                                                  : *this;
  }
};

template <Scalar T> std::string text_of(T value) {
  return is_complex<T> ? compose("({}, {})", std::real(value), std::imag(value)) : compose("{}", std::real(value));
}

/// The blocks that hold a fixed row or column, as a pattern and as positions in the matrix.
std::pair<CsrPattern, HostArray<Offset>> touched_blocks(const CsrPattern& pattern, int block_size,
                                                        std::span<const float> is_fixed) {
  Buffer<std::uint8_t> has_fixed(pattern.columns, 0);
  for (LocalId i = 0; i < std::ssize(is_fixed); ++i) {
    if (is_fixed[i] != 0) {
      has_fixed[i / block_size] = 1;
    }
  }
  Buffer<char> is_touched(pattern.rows());
  for_each_on_host("partita::touched_rows", pattern.rows(), [&](Offset row) {
    is_touched[row] = static_cast<char>(
        std::ranges::fold_left(pattern.columns_in(pattern.row(static_cast<LocalId>(row))), int{has_fixed[row]},
                               [&](int any, LocalId column) { return any | has_fixed[column]; }));
  });
  Jagged<Offset> touched = group<Offset>(pattern.rows(), [&](const auto& emit) {
    for (LocalId row = 0; row < pattern.rows(); ++row) {
      const Range entries = is_touched[row] != 0 ? pattern.row(row) : Range{};
      for (Offset k = entries.begin; k < entries.end; ++k) {
        if (has_fixed[row] != 0 || has_fixed[pattern.indices.host[k]] != 0) {
          emit(row, k);
        }
      }
    }
  });
  Buffer<LocalId> indices(std::from_range,
                          touched.values | std::views::transform([&](Offset k) { return pattern.indices.host[k]; }));
  return {{.columns = pattern.columns,
           .offsets = Mirrored(HostArray<Offset>(std::move(touched.offsets))),
           .indices = Mirrored(HostArray<LocalId>(std::move(indices)))},
          HostArray<Offset>(std::move(touched.values))};
}

/// Calls `visit(entry, removed entry, row, column)` on each entry of the touched blocks, in a kernel.
template <Scalar T, class Visit>
void for_each_touched(PartitionedSparseMatrix<T>& a, PartitionedSparseMatrix<T>& removed, const Offset* positions,
                      const Visit& visit) {
  const BlockRows rows(removed.local());
  const int size = a.block().size();
  a.write_values([&](View<T> values) {
    removed.write_values([&](View<T> taken) {
      for_each_index(
          "partita::constrain", a.rows().own_size(), KOKKOS_LAMBDA(Offset row) {
            rows.for_each_entry(row, [&](LocalId column, Offset k) {
              visit(values[positions[k / size] * size + k % size], taken[k], row, column);
            });
          });
    });
  });
}

}  // namespace

template <Scalar T>
Dirichlet<T>::Dirichlet(Partition partition, std::vector<LocalId> dofs, std::span<const T> values)
    : dofs_(std::move(dofs)), is_fixed_(partition), values_(std::move(partition)) {
  set_values(values);
}

template <Scalar T> void Dirichlet<T>::set_values(std::span<const T> values) {
  const Partition& partition = values_.partition();
  std::vector<Claim<T>> claims(partition.local_size());
  agree(partition.comm(), [&] {
    if (!values.empty() && values.size() != dofs_.size()) {
      throw LocalError("{} values were given for {} fixed dofs", values.size(), dofs_.size());
    }
    for (const auto [k, dof] : std::views::enumerate(dofs_)) {
      const T value = values.empty() ? T{} : values[k];
      if (const GlobalId id = partition.to_global(dof); !std::isfinite(std::abs(value))) {
        throw LocalError("dof {} is fixed to {}", id, text_of(value));
      }
      claims[dof] = claims[dof] + Claim<T>{.value = value, .rival = value, .is_fixed = true};
    }
  });
  const std::span own = std::span(claims).first(partition.own_size());
  partition.forest().reduce({std::span(claims).subspan(own.size()), partition.block_size()},
                            {own, partition.block_size()}, Op::sum);
  agree(partition.comm(), [&] {
    if (const auto bad = std::ranges::find_if(own, [](const Claim<T>& claim) { return claim.value != claim.rival; });
        bad != own.end()) {
      throw LocalError("dof {} is fixed both to {} and to {}",
                       partition.to_global(static_cast<LocalId>(bad - own.begin())), text_of(bad->value),
                       text_of(bad->rival));
    }
  });
  is_fixed_ = {partition, Buffer<float>(std::from_range, own | std::views::transform(&Claim<T>::is_fixed))};
  values_ = {partition, Buffer<T>(std::from_range, own | std::views::transform(&Claim<T>::value))};
}

template <Scalar T> bool Dirichlet<T>::is_last_constrained(const Matrix& a) const {
  return all_reduce(a.comm(), removed_ && removed_->revision == a.revision(), Op::min);
}

template <Scalar T> void Dirichlet<T>::apply(Matrix& a) {
  const Phase phase("constraints");
  if (is_last_constrained(a)) {
    return;
  }
  if (a.block().rows != a.block().columns) {
    throw Error("a matrix with blocks of {} by {} cannot be constrained", a.block().rows, a.block().columns);
  }
  // A fixed dof whose diagonal is zero, such as a pressure, takes the largest one.
  Vector diagonal = a.diagonal();
  const double largest = norm_inf(diagonal);
  const auto stand_in = static_cast<Real<T>>(largest > 0 ? largest : 1);
  transform(
      diagonal, KOKKOS_LAMBDA(T entry, float fixed) { return fixed == 0     ? T{}
                                                             : entry == T{} ? stand_in
                                                                            : entry; },
      diagonal, is_fixed_);
  const PartitionedVector<float> is_fixed = with_ghosts_of(a.columns(), is_fixed_);
  const std::vector<float> flags = is_fixed.local_values();
  const auto [pattern, positions] = agree(a.comm(), [&] {
    for (LocalId i = 0; i < a.rows().own_size(); ++i) {
      if (flags[i] != 0 && !a.pattern().find(i / a.block().rows, i / a.block().rows)) {
        throw LocalError("fixed dof {} has no diagonal entry in the matrix's pattern; shift(A, 0) adds them",
                         a.rows().to_global(i));
      }
    }
    return touched_blocks(a.pattern(), a.block().rows, flags);
  });
  Removed kept{.entries = Matrix::blank({.rows = a.rows(), .columns = a.columns(), .pattern = pattern}),
               .positions = positions.on_device(),
               .diagonal = std::move(diagonal),
               .revision = 0};
  const View<const float> fixed = is_fixed.local();
  const View<const T> pivots = kept.diagonal.own();
  for_each_touched(
      a, kept.entries, kept.positions.data(), KOKKOS_LAMBDA(T & entry, T & taken, Offset row, LocalId column) {
        const T remains = fixed[row] == 0 && fixed[column] == 0 ? entry : row == column ? pivots[row] : T{};
        taken = entry - remains;
        entry = remains;
      });
  // With nothing left to remove, the entries that right sides need would be forgotten.
  if (removed_ && kept.entries.frobenius_norm() == 0 && removed_->entries.frobenius_norm() > 0 &&
      all_reduce(a.comm(), kept.entries.structure() == removed_->entries.structure(), Op::min)) {
    throw Error("this matrix is constrained already, but is not the last one constrained or has changed since; "
                "apply the constraints to the right side alone, or assemble the matrix again");
  }
  kept.revision = a.revision();
  removed_ = std::move(kept);
}

template <Scalar T> void Dirichlet<T>::restore(Matrix& a) {
  if (!is_last_constrained(a)) {
    throw Error("only the matrix last constrained can be restored, and only while it is unchanged");
  }
  for_each_touched(
      a, removed_.value().entries, removed().positions.data(),
      KOKKOS_LAMBDA(T & entry, T taken, Offset, LocalId) { entry += taken; });
  removed_.reset();
}

template <Scalar T> const Dirichlet<T>::Removed& Dirichlet<T>::removed() const {
  if (!removed_) {
    throw Error("apply the constraints to the matrix first");
  }
  return *removed_;
}

template <Scalar T> void Dirichlet<T>::apply(Vector& b) {
  const Matrix& lifting = removed().entries;
  require_same_own_ids(lifting.rows(), "the constrained matrix's rows", b.partition(), "the right side");
  if (load_ && right_side_ && distance(Hamming{}, b, *right_side_) == 0) {
    copy(*load_, b);
  } else {
    load_ = b;
  }
  lifting.apply(T{-1}, values_, T{1}, b);
  transform(
      b, KOKKOS_LAMBDA(T load, float fixed, T diagonal, T value) { return fixed == 0 ? load : times(diagonal, value); },
      b, is_fixed_, removed().diagonal, values_);
  right_side_ = b;
}

template <Scalar T> void Dirichlet<T>::apply_homogeneous(Vector& b) const {
  transform(b, KOKKOS_LAMBDA(T entry, float fixed) { return fixed == 0 ? entry : T{}; }, b, is_fixed_);
}

template <Scalar T> void Dirichlet<T>::impose(Vector& x) const {
  transform(
      x, KOKKOS_LAMBDA(T entry, float fixed, T value) { return fixed == 0 ? entry : value; }, x, is_fixed_, values_);
}

template <Scalar T> PartitionedVector<T> Dirichlet<T>::reactions(const Vector& u, const Vector& load) const {
  Vector result(values_.partition());
  removed().entries.apply(u, result);
  transform(
      result,
      KOKKOS_LAMBDA(T sum, float fixed, T diagonal, T value, T given) {
        return fixed == 0 ? T{} : sum + times(diagonal, value) - given;
      },
      result, is_fixed_, removed().diagonal, u, load);
  return result;
}

#define PARTITA_INSTANTIATE(T) template class Dirichlet<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
