#include "directory.hpp"

#include <partita/comm/collectives.hpp>

namespace partita::detail {
namespace {

constexpr int nobody = -1;

Route route_to_keepers(const Communicator& comm, GlobalId size, std::span<const GlobalId> ids) {
  const auto keeper = [&](GlobalId id) { return static_cast<int>(even_share_of(size, comm.size(), id)); };
  return {comm, Buffer<int>(std::from_range, ids | std::views::transform(keeper))};
}

}  // namespace

Partition::OwnerSearch make_directory(const Communicator& comm, std::span<const GlobalId> own) {
  const GlobalId size = all_reduce(comm, std::ssize(own), Op::sum);
  agree(comm, [&] {
    if (!own.empty() && std::ranges::min(own) < 0) {
      throw LocalError("own id {} is negative", std::ranges::min(own));
    }
  });
  // An id past the end leaves a hole before it, which is what gets reported.
  const Buffer<GlobalId> claims(std::from_range, own | std::views::filter([&](GlobalId id) { return id < size; }));
  const Route route = route_to_keepers(comm, size, claims);
  const Buffer<GlobalId> claimed = route.send([&](Offset k) { return claims[k]; });

  const Range share = even_share(size, comm.size(), comm.rank());
  const HostArray<int> owners("directory", share.size(), nobody);
  raise_first(comm, failure_of([&] {
                for (const Segment& claimant : route.incoming()) {
                  for (const GlobalId id : std::span(claimed).subspan(claimant.offset, claimant.count)) {
                    if (const int earlier = std::exchange(owners[id - share.begin], claimant.rank); earlier != nobody) {
                      throw LocalError("id {} is owned twice, by ranks {} and {}", id, earlier, claimant.rank);
                    }
                  }
                }
              }));
  raise_first(comm, failure_of([&] {
                if (const int* hole = std::ranges::find(owners, nobody); hole != owners.end()) {
                  throw LocalError("id {} is owned by nobody; the {} own ids of all ranks must cover 0 to {}",
                                   share.begin + (hole - owners.begin()), size, size - 1);
                }
              }));

  return [comm, size, share, owners](std::span<const GlobalId> ids) {
    const Route questions = route_to_keepers(comm, size, ids);
    const Buffer<GlobalId> asked = questions.send([&](Offset k) { return ids[k]; });
    const auto owner = [&](GlobalId id) { return owners[id - share.begin]; };
    return questions.reply(Buffer<int>(std::from_range, asked | std::views::transform(owner)));
  };
}

}  // namespace partita::detail
