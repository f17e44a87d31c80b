#include <partita/io/petsc_binary.hpp>

#include "petsc_object.hpp"
#include "shares.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

namespace partita {
namespace {

using detail::PetscObject;

/// Every call is collective.
class PetscWriter {
public:
  PetscWriter(const Communicator& comm, const std::filesystem::path& path, PetscIndices indices,
              std::vector<GlobalId> head)
      : file_(comm, path), indices_(indices) {
    if (indices == PetscIndices::bits32 && !std::in_range<std::int32_t>(std::ranges::max(head))) {
      throw Error("{}: a size of {} needs PetscIndices::bits64", path.string(), std::ranges::max(head));
    }
    head.resize(comm.is_root() ? head.size() : 0);
    append_ids(head);
  }

  void append_ids(const auto& ids) {
    indices_ == PetscIndices::bits32 ? append<std::int32_t>(ids) : append<std::int64_t>(ids);
  }

  template <class Values> void finish(const Values& values) {
    const Buffer<Promoted<std::ranges::range_value_t<Values>>> promoted(values.begin(), values.end());
    append<double>(
        std::span(reinterpret_cast<const double*>(promoted.data()), std::span(promoted).size_bytes() / sizeof(double)));
    file_.commit();
  }

private:
  template <class Stored> void append(const auto& numbers) {
    const auto encode = [](auto number) {
      return detail::big_endian(std::bit_cast<BitsOf<Stored>>(static_cast<Stored>(number)));
    };
    const Buffer<BitsOf<Stored>> bits(std::from_range, numbers | std::views::transform(encode));
    file_.append(std::as_bytes(std::span(bits)));
  }

  OutputFile file_;
  PetscIndices indices_;
};

}  // namespace

template <Scalar T>
void write_petsc_binary(const std::filesystem::path& path, const PartitionedVector<T>& x, PetscIndices indices) {
  const Phase phase("write");
  PetscWriter(x.comm(), path, indices, {PetscObject::vector, x.partition().global_size()})
      .finish(detail::ordered_share(x));
}

template <Scalar T>
void write_petsc_binary(const std::filesystem::path& path, const PartitionedSparseMatrix<T>& a, PetscIndices indices) {
  const Phase phase("write");
  PetscWriter writer(a.comm(), path, indices,
                     {PetscObject::matrix, a.rows().global_size(), a.columns().global_size(), a.entry_count()});
  const std::vector<Triplet<T>> entries = detail::ordered_share(a);
  const GlobalId first_row = exclusive_sum(a.comm(), GlobalId{a.rows().own_size()});
  std::vector<GlobalId> lengths(a.rows().own_size());
  for (const Triplet<T>& entry : entries) {
    ++lengths[entry.row - first_row];
  }
  writer.append_ids(lengths);
  writer.append_ids(entries | std::views::transform(&Triplet<T>::column));
  writer.finish(entries | std::views::transform(&Triplet<T>::value));
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template void write_petsc_binary(const std::filesystem::path&, const PartitionedVector<T>&, PetscIndices);           \
  template void write_petsc_binary(const std::filesystem::path&, const PartitionedSparseMatrix<T>&, PetscIndices);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
