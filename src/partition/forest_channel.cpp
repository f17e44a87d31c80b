#include "forest_channel.hpp"

#include <partita/config.hpp>
#include <partita/core/profile.hpp>

#include <algorithm>

namespace partita::detail {
namespace {

std::size_t round_up(std::size_t bytes, std::size_t alignment) { return (bytes + alignment - 1) & ~(alignment - 1); }

/// Calls `use(flow, offset)` with each flow's offset within a slot. Returns where the last one ends.
std::size_t for_each_flow(std::span<const Flow> flows, const auto& use) {
  std::size_t offset = 0;
  for (const Flow& flow : flows) {
    offset = round_up(offset, flow.from.alignment);
    use(flow, offset);
    offset += flow.from.entry_bytes;
  }
  return offset;
}

/// Whether the entries that are read could be among those that are written, as in a shift within one array.
bool may_overlap(const Flow& flow, const ForestSide& from, const ForestSide& to) {
  const auto reaches_past = [](const auto& field, const ForestSide& side, const auto& other,
                               const ForestSide& other_side) {
    return std::greater<const std::byte*>{}(field.data + side.extent * field.entry_bytes,
                                            other.data + other_side.lowest * other.entry_bytes);
  };
  return reaches_past(flow.from, from, flow.to, to) && reaches_past(flow.to, to, flow.from, from);
}

bool mpi_reaches(Memory memory) { return memory == Memory::host || mpi_is_gpu_aware(); }

}  // namespace

ForestChannel::Slots::Slots(const ForestSide& side, const Shape& shape)
    : segments_(&side.segments), bytes_(side.slot_count() * shape.slot_bytes), memory_(shape.memory),
      staged_(!mpi_reaches(shape.memory)) {}

std::byte* ForestChannel::Slots::for_kernels() {
  if (!data_) {
    data_ = allocate("exchange buffer", bytes_, memory_);
    staging_ = allocate("exchange staging", staged_ ? bytes_ : 0, Memory::host);
  }
  return data_.get();
}

NeighbourTransfer::Region ForestChannel::Slots::for_mpi() {
  std::byte* const data = for_kernels();
  return {.base = staged_ ? staging_.get() : data, .segments = segments_, .memory = staged_ ? Memory::host : memory_};
}

void ForestChannel::Slots::copy_to_mpi() {
  copy_bytes(staging_.get(), Memory::host, data_.get(), memory_, staged_ ? bytes_ : 0);
}

void ForestChannel::Slots::copy_from_mpi() {
  copy_bytes(data_.get(), memory_, staging_.get(), Memory::host, staged_ ? bytes_ : 0);
}

std::size_t ForestChannel::slot_bytes_of(std::span<const Flow> flows) {
  std::size_t alignment = 1;
  const std::size_t end = for_each_flow(
      flows, [&](const Flow& flow, std::size_t) { alignment = std::max(alignment, flow.from.alignment); });
  return round_up(end, alignment);
}

ForestChannel::ForestChannel(std::shared_ptr<const NeighbourGraph> graph, std::shared_ptr<const ForestSide> from,
                             std::shared_ptr<const ForestSide> to, Shape shape)
    : NeighbourTransfer(std::move(graph), shape.slot_bytes), from_(std::move(from)), to_(std::move(to)), shape_(shape),
      sent_(*from_, shape), received_(*to_, shape) {}

void ForestChannel::pack(std::byte* buffer) const {
  if (from_->slot_count() == 0) {
    return;
  }
  for_each_flow(flows_, [&](const Flow& flow, std::size_t offset) {
    from_->pack(flow.from, buffer + offset, shape_.slot_bytes);
  });
}

HostArray<std::byte> ForestChannel::snapshot() const {
  const auto take = [&](const auto& slots) {
    pack(slots.data());
    return slots.on_host();
  };
  const std::size_t bytes = from_->slot_count() * shape_.slot_bytes;
  // NOLINTNEXTLINE(bugprone-branch-clone): the two differ on a GPU.
  return shape_.memory == Memory::host ? take(HostArray<std::byte>("snapshot", bytes, std::byte{}))
                                       : take(Array<std::byte>("snapshot", bytes, std::byte{}));
}

void ForestChannel::begin(std::span<const Flow> flows, std::optional<Op> op, bool arrays_outlive_call) {
  flows_.assign(flows.begin(), flows.end());
  op_ = op;
  if constexpr (checked_build) {
    sources_at_start_ = snapshot();
  }
  const auto usable_in_place = [&](const ForestSide& side, const auto& field) {
    return side.in_place && !shape_.persistent && flows.size() == 1 && mpi_reaches(shape_.memory) &&
           (arrays_outlive_call || field.owner);
  };
  const Flow& first = flows.front();
  Region send;
  if (usable_in_place(*from_, first.from) && (op || !may_overlap(first, *from_, *to_))) {
    send = {
        .base = const_cast<std::byte*>(first.from.data), .segments = &from_->in_place.value(), .memory = shape_.memory};
  } else {
    pack(sent_.for_kernels());
    sent_.copy_to_mpi();
    send = sent_.for_mpi();
  }
  receives_in_place_ = !op && usable_in_place(*to_, first.to);
  fence(shape_.memory);
  start(send,
        receives_in_place_ ? Region{.base = first.to.data, .segments = &to_->in_place.value(), .memory = shape_.memory}
                           : received_.for_mpi(),
        shape_.persistent);
}

void ForestChannel::finish() {
  const bool sources_changed = checked_build && !(receives_in_place_ && may_overlap(flows_.front(), *from_, *to_)) &&
                               !std::ranges::equal(snapshot(), sources_at_start_);
  if (!receives_in_place_ && to_->slot_count() > 0) {
    received_.copy_from_mpi();
    for_each_flow(flows_, [&](const Flow& flow, std::size_t offset) {
      const std::byte* const buffer = received_.for_kernels() + offset;
      if (op_) {
        const Merge merge = to_->merge(shape_.memory, buffer, shape_.slot_bytes);
        flow.to.merge(&merge, flow.to.data, flow.to.entry_bytes, *op_);
      } else {
        to_->unpack(buffer, shape_.slot_bytes, flow.to);
      }
    });
  }
  flows_.clear();
  if (sources_changed) {
    throw LocalError("values were written while an exchange was sending them; wait for its handle first");
  }
}

}  // namespace partita::detail
