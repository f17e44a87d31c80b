#include "testing.hpp"

#include <zlib.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

namespace {

thread_local long allocation_count = 0;
thread_local long bytes_in_use = 0;
thread_local long most_bytes = 0;

void hold(long bytes) {
  bytes_in_use += bytes;
  most_bytes = std::max(most_bytes, bytes_in_use);
}

/// Each block starts with the size that was asked for. What `malloc` adds to that differs from run to run.
constexpr std::size_t head_bytes = alignof(std::max_align_t);

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  auto* const head = static_cast<std::byte*>(std::malloc(head_bytes + bytes));
  if (head == nullptr) {
    throw std::bad_alloc();
  }
  std::memcpy(head, &bytes, sizeof bytes);
  allocation_count += 1;
  hold(static_cast<long>(bytes));
  return head + head_bytes;
}

/// A sanitizer would otherwise bring its own.
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  try {
    return operator new(bytes);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

[[gnu::noinline]] void operator delete(void* block) noexcept {
  if (block != nullptr) {
    std::byte* const head = static_cast<std::byte*>(block) - head_bytes;
    std::size_t bytes = 0;
    std::memcpy(&bytes, head, sizeof bytes);
    hold(-static_cast<long>(bytes));
    std::free(head);
  }
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }
void operator delete(void* block, const std::nothrow_t& /*tag*/) noexcept { operator delete(block); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace partita::test {
namespace {

Partition chain_nodes(const Communicator& comm, Range elements) {
  const bool is_first = comm.is_root();
  const bool has_ghost = !is_first && elements.size() > 0;
  return Partition::from_count(comm, elements.size() + (is_first ? 1 : 0))
      .with_ghosts(std::vector<GlobalId>(has_ghost ? 1 : 0, elements.begin));
}

std::vector<Triplet<double>> chain_triplets(Range elements) {
  std::vector<Triplet<double>> triplets;
  for (GlobalId e = elements.begin; e < elements.end; ++e) {
    triplets.insert(triplets.end(), {{e, e, 1}, {e, e + 1, -1}, {e + 1, e, -1}, {e + 1, e + 1, 1}});
  }
  return triplets;
}

}  // namespace

const Communicator& world() {
  static const Communicator comm(MPI_COMM_WORLD);
  return comm;
}

const Communicator& reproducible_world() {
  static const Communicator comm(MPI_COMM_WORLD, {.reproducible = true});
  return comm;
}

const Communicator& reproducible_self() {
  static const Communicator comm(MPI_COMM_SELF, {.reproducible = true});
  return comm;
}

long allocations() { return allocation_count; }

long heap_bytes() { return bytes_in_use; }

long peak_bytes(const std::function<void()>& work) {
  namespace tools = Kokkos::Tools::Experimental;
  using Space = Kokkos::Tools::SpaceHandle;
  tools::set_allocate_data_callback(
      [](Space, const char*, const void*, std::uint64_t bytes) { hold(static_cast<long>(bytes)); });
  tools::set_deallocate_data_callback(
      [](Space, const char*, const void*, std::uint64_t bytes) { hold(-static_cast<long>(bytes)); });
  const long before = bytes_in_use;
  most_bytes = before;
  work();
  tools::set_allocate_data_callback(nullptr);
  tools::set_deallocate_data_callback(nullptr);
  return most_bytes - before;
}

int random_owner(int rank_count, GlobalId id, int seed) {
  const int busy = rank_count < 3 ? rank_count : rank_count - 1;
  return (static_cast<int>(noise_of(seed, id) * busy) + seed) % rank_count;
}

Partition random_partition(const Communicator& comm, GlobalId size, int seed) {
  std::vector<GlobalId> own;
  for (GlobalId id = 0; id < size; ++id) {
    if (random_owner(comm.size(), id, seed) == comm.rank()) {
      own.push_back(id);
    }
  }
  std::ranges::shuffle(own, std::mt19937(seed));
  return Partition::from_ids(comm, own);
}

Chain::Chain(const Communicator& comm)
    : elements(even_share(4, comm.size(), comm.rank())), nodes(chain_nodes(comm, elements)),
      matrix(nodes, nodes, chain_triplets(elements)) {}

ScratchFolder::ScratchFolder()
    : path_(broadcast(world(), world().is_root() ? on_root_.emplace().path().string() : std::string())) {}

ScratchFolder::~ScratchFolder() { world().barrier(); }

std::filesystem::path ScratchFolder::write(const std::string& name, std::string_view contents) const {
  world().barrier();
  if (world().is_root()) {
    gzFile file = gzopen((path_ / name).c_str(), name.ends_with(".gz") ? "wb" : "wbT");
    gzfwrite(std::to_address(contents.begin()), 1, contents.size(), file);
    gzclose(file);
  }
  world().barrier();
  return path_ / name;
}

}  // namespace partita::test
