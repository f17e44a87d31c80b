#pragma once

#include "forest_side.hpp"

#include <partita/comm/neighbour_graph.hpp>

namespace partita::detail {

/// The buffers and requests of one exchange at a time, in one direction of a star forest.
class ForestChannel final : public NeighbourTransfer {
public:
  /// What exchanges must have in common to reuse a channel. The same on every rank.
  struct Shape {
    std::size_t slot_bytes;
    Memory memory;
    bool persistent;

    bool operator==(const Shape&) const = default;
  };

  /// The bytes of a slot that holds one entry of each flow.
  static std::size_t slot_bytes_of(std::span<const Flow> flows);

  ForestChannel(std::shared_ptr<const NeighbourGraph> graph, std::shared_ptr<const ForestSide> from,
                std::shared_ptr<const ForestSide> to, Shape shape);

  const Shape& shape() const { return shape_; }

  /// Targets are combined by `op`, or without one overwritten. MPI gets the caller's arrays directly
  /// only if they have an owner or `arrays_outlive_call`. Collective.
  void begin(std::span<const Flow> flows, std::optional<Op> op, bool arrays_outlive_call);

private:
  /// One side's slots, allocated on first use, with a host copy if MPI cannot reach the GPU.
  class Slots {
  public:
    Slots(const ForestSide& side, const Shape& shape);
    std::byte* for_kernels();
    Region for_mpi();
    void copy_to_mpi();
    void copy_from_mpi();

  private:
    const Segments* segments_;
    std::size_t bytes_;
    Memory memory_;
    bool staged_;
    std::shared_ptr<std::byte> data_;
    std::shared_ptr<std::byte> staging_;
  };

  void finish() override;
  void pack(std::byte* buffer) const;
  HostArray<std::byte> snapshot() const;

  std::shared_ptr<const ForestSide> from_;
  std::shared_ptr<const ForestSide> to_;
  Shape shape_;
  Slots sent_;
  Slots received_;
  std::vector<Flow> flows_;
  std::optional<Op> op_;
  bool receives_in_place_ = false;
  HostArray<std::byte> sources_at_start_;  // Checked builds only.
};

}  // namespace partita::detail
