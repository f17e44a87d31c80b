#include <partita/partition/id_table.hpp>

#include <bit>

namespace partita {

IdTable::IdTable(std::span<const GlobalId> ids) : ids_(HostArray<GlobalId>("ids", ids)) {
  if (ids.empty()) {
    return;
  }
  const HostArray<LocalId> slots("id table", std::bit_ceil(2 * ids.size()), absent);
  const Finder table{.ids = ids.data(), .slots = slots.data(), .mask = slots.size() - 1};
  for (auto position = static_cast<LocalId>(ids.size()); position-- > 0;) {
    slots[table.probe(ids[position])] = position;
  }
  slots_ = Mirrored(slots);
}

}  // namespace partita
