#include "key_directory.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/loops.hpp>

#include <unordered_map>

namespace partita::detail {
namespace {

/// Each rank keeps one range of keys. Rank `r` of `n` offers its own `r / n` quantile as a bound, which
/// balances the ranges both when the ranks' keys are apart and when they are mixed.
template <class K> Segments segments_for_keepers(const Communicator& comm, std::span<const K> keys) {
  struct Offer {
    K bound;
    bool is_made;
  };
  std::vector<Offer> offers =
      all_gather(comm, keys.empty() ? Offer{} : Offer{keys[keys.size() * comm.rank() / comm.size()], true});
  std::erase_if(offers, [](const Offer& offer) { return !offer.is_made; });
  std::ranges::sort(offers, {}, &Offer::bound);
  Segments segments;
  for (Offset begin = 0; begin < std::ssize(keys);) {
    const auto next = std::ranges::upper_bound(offers.begin() + 1, offers.end(), keys[begin], {}, &Offer::bound);
    const Offset end =
        next == offers.end() ? std::ssize(keys) : std::ranges::lower_bound(keys, next->bound) - keys.begin();
    segments.push_back({.rank = static_cast<int>(next - offers.begin()) - 1, .offset = begin, .count = end - begin});
    begin = end;
  }
  return segments;
}

struct Claim {
  LocalId slot;
  int rank;
};

/// The claims by key and then by rank. Each rank's are in order already.
template <class K> Buffer<Claim> merged_claims(const Buffer<K>& keys, const Segments& segments) {
  Buffer<Claim> claims(narrow<LocalId>(keys.size(), "the number of keys that one rank keeps"));
  for (const Segment& segment : segments) {
    for (Offset slot = segment.offset; slot < segment.offset + segment.count; ++slot) {
      claims[slot] = {.slot = static_cast<LocalId>(slot), .rank = segment.rank};
    }
  }
  const auto start = [&](std::size_t k) {
    return k < segments.size() ? claims.begin() + segments[k].offset : claims.end();
  };
  for (std::size_t width = 1; width < segments.size(); width *= 2) {
    for (std::size_t k = 0; k + width < segments.size(); k += 2 * width) {
      std::ranges::inplace_merge(start(k), start(k + width), start(k + 2 * width), {},
                                 [&](Claim claim) { return keys[claim.slot]; });
    }
  }
  return claims;
}

}  // namespace

template <class K>
Buffer<KeyVerdict> settle_keys(const Communicator& comm, std::span<const K> keys, std::span<const char> is_weak) {
  const Segments outgoing = segments_for_keepers(comm, keys);
  const Segments incoming = discover_senders(comm, outgoing);
  const Buffer<K> kept = transfer(comm, keys, outgoing, incoming);
  const Buffer<char> weak = transfer(comm, is_weak, outgoing, incoming);
  const Buffer<Claim> claims = agree(comm, [&] { return merged_claims(kept, incoming); });
  auto by_key = claims | std::views::chunk_by([&](Claim a, Claim b) { return kept[a.slot] == kept[b.slot]; });

  // The keys that one set of ranks shares are dealt to them in equal, consecutive runs. Each keeper rounds
  // differently, so that the remainders even out.
  struct Shared {
    Offset count = 0;
    Offset dealt = 0;
  };
  std::unordered_map<std::uint64_t, Shared> shared;
  std::vector<int> rivals;
  const auto shared_by = [&](std::span<const Claim> rival_claims) -> Shared& {
    const bool all_are_weak = std::ranges::all_of(rival_claims, [&](Claim claim) { return weak[claim.slot] != 0; });
    rivals.clear();
    std::uint64_t hash = 0;
    for (const Claim claim : rival_claims) {
      if (all_are_weak || weak[claim.slot] == 0) {
        hash = hash_of(hash, rivals.emplace_back(claim.rank));
      }
    }
    return shared[hash];
  };
  GlobalId distinct = 0;
  for (const std::span<const Claim> group : by_key) {
    ++distinct;
    if (group.size() > 1) {
      ++shared_by(group).count;
    }
  }
  Buffer<KeyVerdict> verdicts(claims.size());
  for (GlobalId ordinal = exclusive_sum(comm, distinct); const std::span<const Claim> group : by_key) {
    int owner = group.front().rank;
    if (group.size() > 1) {
      Shared& run = shared_by(group);
      owner = rivals[(run.dealt++ * std::ssize(rivals) + comm.rank() % std::ssize(rivals)) / run.count];
    }
    for (const Claim claim : group) {
      verdicts[claim.slot] = {.ordinal = ordinal, .owner = owner};
    }
    ++ordinal;
  }
  return transfer<KeyVerdict>(comm, verdicts, incoming, outgoing);
}

template Buffer<KeyVerdict> settle_keys(const Communicator&, std::span<const std::int64_t>, std::span<const char>);
template Buffer<KeyVerdict> settle_keys(const Communicator&, std::span<const Key>, std::span<const char>);

}  // namespace partita::detail
