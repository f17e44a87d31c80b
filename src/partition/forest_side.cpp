#include "forest_side.hpp"

#include <algorithm>
#include <numeric>

namespace partita::detail {
namespace {

/// Calls `copy.operator()<Word>()` with the widest word that the alignment allows.
void with_word(std::size_t alignment, const auto& copy) {
  if (alignment % 8 == 0) {
    copy.template operator()<std::uint64_t>();
  } else if (alignment % 4 == 0) {
    copy.template operator()<std::uint32_t>();
  } else {
    copy.template operator()<std::uint8_t>();
  }
}

/// Copies `count` entries from `from(k)` to `to(k)`.
template <class Word, class From, class To>
void copy_entries(Memory memory, Offset count, std::size_t entry_bytes, From from, To to) {
  const auto copy_word = KOKKOS_LAMBDA(Offset k, std::size_t byte) {
    __builtin_memcpy(std::assume_aligned<sizeof(Word)>(to(k) + byte), std::assume_aligned<sizeof(Word)>(from(k) + byte),
                     sizeof(Word));
  };
  if (entry_bytes == sizeof(Word)) {
    for_each_index("partita::copy_words", memory, count, KOKKOS_LAMBDA(Offset k) { copy_word(k, 0); });
    return;
  }
  for_each_index(
      "partita::copy_entries", memory, count, KOKKOS_LAMBDA(Offset k) {
        for (std::size_t byte = 0; byte < entry_bytes; byte += sizeof(Word)) {
          copy_word(k, byte);
        }
      });
}

template <class Byte> auto slot_address(Byte* buffer, std::size_t slot_bytes) {
  return KOKKOS_LAMBDA(Offset k) { return buffer + k * slot_bytes; };
}

template <class Byte> auto entry_address(const BasicField<Byte>& field, const LocalId* positions) {
  Byte* const data = field.data;
  const std::size_t entry_bytes = field.entry_bytes;
  return KOKKOS_LAMBDA(Offset k) { return data + positions[k] * entry_bytes; };
}

}  // namespace

ForestSide::ForestSide(Segments buffer_segments, std::span<const LocalId> slot_positions)
    : segments(std::move(buffer_segments)), in_place(segments),
      positions(HostArray<LocalId>("forest positions", slot_positions)),
      lowest(slot_positions.empty() ? 0 : std::ranges::min(slot_positions)),
      extent(slot_positions.empty() ? 0 : Offset{std::ranges::max(slot_positions)} + 1) {
  if (lowest < 0) {
    throw LocalError("a leaf or its root has the negative position {}", lowest);
  }
  narrow<LocalId>(slot_positions.size(), "the number of values that one rank exchanges");
  for (Segment& segment : *in_place) {
    const std::span<const LocalId> own = positions_for(segment);
    if (std::ranges::adjacent_find(own, [](LocalId a, LocalId b) { return b - 1 != a; }) != own.end()) {
      in_place.reset();
      break;
    }
    segment.offset = own.front();
  }
}

std::optional<LocalId> ForestSide::repeated_position() const {
  std::vector<bool> seen(extent);
  for (const LocalId position : positions.host) {
    if (seen[position]) {
      return position;
    }
    seen[position] = true;
  }
  return std::nullopt;
}

ForestSide::Repeats ForestSide::find_repeats() const {
  if (!repeated_position()) {
    return {};
  }
  const HostArray<LocalId> slots("forest slots", slot_count());
  std::ranges::iota(slots, 0);
  std::ranges::stable_sort(slots, {}, [&](LocalId slot) { return positions.host[slot]; });
  std::vector<LocalId> targets;
  std::vector<LocalId> starts;
  for (LocalId k = 0; k < slot_count(); ++k) {
    if (targets.empty() || targets.back() != positions.host[slots[k]]) {
      targets.push_back(positions.host[slots[k]]);
      starts.push_back(k);
    }
  }
  starts.push_back(static_cast<LocalId>(slot_count()));
  return {.targets = Mirrored(HostArray<LocalId>("forest targets", targets)),
          .starts = Mirrored(HostArray<LocalId>("forest starts", starts)),
          .slots = Mirrored(slots)};
}

Merge ForestSide::merge(Memory memory, const std::byte* buffer, std::size_t slot_bytes) const {
  const Repeats& repeats = repeats_ ? *repeats_ : repeats_.emplace(find_repeats());
  const Mirrored<LocalId>& targets = repeats.targets.host.empty() ? positions : repeats.targets;
  return {.memory = memory,
          .count = std::ssize(targets.host),
          .targets = targets.in(memory),
          .starts = repeats.starts.in(memory),
          .slots = repeats.slots.in(memory),
          .buffer = buffer,
          .slot_bytes = slot_bytes,
          .run_start = in_place && segments.size() == 1 ? std::optional(lowest) : std::nullopt};
}

void ForestSide::pack(const Source& field, std::byte* buffer, std::size_t slot_bytes) const {
  if (in_place && slot_bytes == field.entry_bytes && field.memory == Memory::host) {
    for (const auto& [slots, entries] : std::views::zip(segments, *in_place)) {
      std::copy_n(field.data + entries.offset * slot_bytes, slots.count * slot_bytes,
                  buffer + slots.offset * slot_bytes);
    }
    return;
  }
  with_word(field.alignment, [&]<class Word> {
    copy_entries<Word>(field.memory, slot_count(), field.entry_bytes, entry_address(field, positions.in(field.memory)),
                       slot_address(buffer, slot_bytes));
  });
}

void ForestSide::unpack(const std::byte* buffer, std::size_t slot_bytes, const Target& field) const {
  if (in_place && slot_bytes == field.entry_bytes && field.memory == Memory::host) {
    for (const auto& [slots, entries] : std::views::zip(segments, *in_place)) {
      std::copy_n(buffer + slots.offset * slot_bytes, slots.count * slot_bytes,
                  field.data + entries.offset * slot_bytes);
    }
    return;
  }
  with_word(field.alignment, [&]<class Word> {
    copy_entries<Word>(field.memory, slot_count(), field.entry_bytes, slot_address(buffer, slot_bytes),
                       entry_address(field, positions.in(field.memory)));
  });
}

}  // namespace partita::detail
