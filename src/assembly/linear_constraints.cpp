#include <partita/assembly/linear_constraints.hpp>

#include <partita/comm/collectives.hpp>

namespace partita {
namespace {

/// A tie travels as its offset, under the column `absent`, and then its terms.
template <Scalar T> Buffer<Triplet<T>> flattened(const std::vector<Tie<T>>& ties, GlobalId size) {
  Buffer<Triplet<T>> entries;
  const auto checked = [&](GlobalId id) {
    if (id < 0 || id >= size) {
      throw LocalError("a tie names dof {}, but the dofs run from 0 to {}", id, size - 1);
    }
    return id;
  };
  for (const Tie<T>& tie : ties) {
    entries.push_back({.row = checked(tie.dof), .column = absent, .value = tie.offset});
    for (const auto& [id, weight] : tie.terms) {
      entries.push_back({.row = tie.dof, .column = checked(id), .value = weight});
    }
    std::ranges::stable_sort(entries.end() - std::ssize(tie.terms), entries.end(), {}, &Triplet<T>::column);
  }
  return entries;
}

}  // namespace

/// `u = C u + g`, where `C` has a unit row for each free dof, and free dofs alone as its columns.
template <Scalar T> struct LinearConstraints<T>::Resolved {
  static Resolved of(const Partition& partition, const std::vector<Tie<T>>& ties) {
    const Partition dofs = partition.without_ghosts().unblocked();
    const auto given = agree(dofs.comm(), [&] { return flattened(ties, dofs.global_size()); });
    const Route route(dofs.comm(), dofs.find_owners(Buffer<GlobalId>(std::from_range,
                                                                     given | std::views::transform(&Triplet<T>::row))));
    const Buffer<Triplet<T>> arrived = route.send([&](Offset k) { return given[k]; });
    std::vector<std::span<const Triplet<T>>> tie_of(dofs.own_size());
    agree(dofs.comm(), [&] {
      for (const std::span tie :
           arrived | std::views::chunk_by([](const auto&, const auto& next) { return next.column != absent; })) {
        const auto earlier = std::exchange(tie_of[dofs.to_local(tie.front().row)], tie);
        if (!earlier.empty() && !std::ranges::equal(earlier, tie)) {
          throw LocalError("dof {} has two different ties", tie.front().row);
        }
      }
    });
    Buffer<Triplet<T>> entries;
    std::vector<T> offsets(dofs.own_size());
    std::vector<LocalId> free;
    for (LocalId i = 0; i < dofs.own_size(); ++i) {
      if (tie_of[i].empty()) {
        free.push_back(i);
        entries.push_back({.row = dofs.to_global(i), .column = dofs.to_global(i), .value = 1});
      } else {
        offsets[i] = tie_of[i].front().value;
        entries.append_range(tie_of[i].subspan(1));
      }
    }
    Resolved resolved{.c = {dofs, dofs, entries}, .g = {dofs, offsets}, .free = std::move(free)};
    resolved.follow_chains();
    return resolved;
  }

  /// Squaring halves every chain. It resolves at least one more dof each time, unless there is a cycle.
  void follow_chains() {
    for (GlobalId before = std::numeric_limits<GlobalId>::max();;) {
      std::vector<bool> is_free(c.columns().local_size());
      for (const SubPartition free_columns(c.columns(), free); const LocalId column : free_columns.parent_ids().host) {
        is_free[column] = true;
      }
      std::vector<GlobalId> unresolved;
      for (LocalId row = 0; row < c.pattern().rows(); ++row) {
        if (!std::ranges::all_of(c.pattern().columns_in(c.pattern().row(row)),
                                 [&](LocalId column) { return is_free[column]; })) {
          unresolved.push_back(c.rows().to_global(row));
        }
      }
      const GlobalId count = all_reduce(c.comm(), std::ssize(unresolved), Op::sum);
      if (count == 0) {
        return;
      }
      if (std::exchange(before, count) == count) {
        raise_first(c.comm(), unresolved.empty()
                                  ? std::nullopt
                                  : std::optional(compose("the ties of dof {} lead into a cycle", unresolved.front())));
      }
      c.apply(T{1}, Vector(g), T{1}, g);
      c = multiply(c, c);
    }
  }

  Matrix c;
  Vector g;
  std::vector<LocalId> free;
};

template <Scalar T>
LinearConstraints<T>::LinearConstraints(const Partition& partition, const std::vector<Tie<T>>& ties)
    : LinearConstraints(partition, Resolved::of(partition, ties)) {}

template <Scalar T>
LinearConstraints<T>::LinearConstraints(const Partition& partition, const Resolved& resolved)
    : free_(partition, resolved.free),
      prolongation_(partition, free_.partition(),
                    [&] {
                      const SubPartition columns(resolved.c.columns(), resolved.free);
                      std::vector<Triplet<T>> entries = resolved.c.own_triplets();
                      for (const auto& [entry, column] : std::views::zip(entries, resolved.c.pattern().indices.host)) {
                        const auto& kept = columns.parent_ids().host;
                        entry.column = columns.partition().to_global(
                            static_cast<LocalId>(std::ranges::lower_bound(kept, column) - kept.begin()));
                      }
                      return entries;
                    }()),
      offsets_(partition, resolved.g.own_values()) {}

template <Scalar T> PartitionedVector<T> LinearConstraints<T>::reduce(const Matrix& a, const Vector& b) const {
  Vector load = b;
  a.apply(T{-1}, offsets_, T{1}, load);
  Vector reduced(free_.partition());
  prolongation_.apply_adjoint(T{1}, load, T{}, reduced);
  return reduced;
}

template <Scalar T> PartitionedVector<T> LinearConstraints<T>::expand(const Vector& v) const {
  Vector u = offsets_;
  prolongation_.apply(T{1}, v, T{1}, u);
  u.consistent();
  return u;
}

#define PARTITA_INSTANTIATE(T) template class LinearConstraints<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
