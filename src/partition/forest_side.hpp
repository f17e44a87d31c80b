#pragma once

#include <partita/partition/star_forest.hpp>

namespace partita::detail {

/// The roots or the leaves of a star forest: which position of the caller's array each slot of a
/// message buffer stands for.
struct ForestSide {
  ForestSide(Segments buffer_segments, std::span<const LocalId> slot_positions);

  Offset slot_count() const { return std::ssize(positions.host); }
  std::span<const LocalId> positions_for(const Segment& segment) const {
    return positions.host.span().subspan(segment.offset, segment.count);
  }
  /// A position that two slots share, if any.
  std::optional<LocalId> repeated_position() const;
  Merge merge(Memory memory, const std::byte* buffer, std::size_t slot_bytes) const;

  /// Copies the field's entries to slots that lie `slot_bytes` apart.
  void pack(const Source& field, std::byte* buffer, std::size_t slot_bytes) const;
  void unpack(const std::byte* buffer, std::size_t slot_bytes, const Target& field) const;

  Segments segments;
  /// The same messages within the caller's array, if each of them is contiguous there.
  std::optional<Segments> in_place;
  Mirrored<LocalId> positions;
  /// All positions lie from `lowest` up to `extent`.
  Offset lowest = 0;
  Offset extent = 0;

private:
  /// Where positions repeat: the distinct ones, and the slots of each.
  struct Repeats {
    Mirrored<LocalId> targets;
    Mirrored<LocalId> starts;
    Mirrored<LocalId> slots;
  };

  Repeats find_repeats() const;

  /// Only reductions need them, so the first one finds them.
  mutable std::optional<Repeats> repeats_;
};

}  // namespace partita::detail
