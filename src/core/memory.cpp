#include <partita/core/memory.hpp>

#include <partita/core/error.hpp>
#include <partita/core/loops.hpp>

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace partita {
namespace {

using Runtime = std::shared_ptr<Kokkos::ScopeGuard>;

/// Null when the application started Kokkos. Each allocation holds a copy.
Runtime& runtime() {
  static Runtime guard;
  return guard;
}

template <class Space> std::shared_ptr<std::byte> allocate_in(const char* label, std::size_t bytes) {
  struct Allocation {
    Runtime runtime;
    Kokkos::View<char*, Space> view;
  };
  const auto how = Kokkos::view_alloc(std::string(label), Kokkos::WithoutInitializing);
  auto allocation = std::make_shared<Allocation>(runtime(), Kokkos::View<char*, Space>(how, bytes));
  return {allocation, reinterpret_cast<std::byte*>(allocation->view.data())};
}

template <class To, class From> void copy_between(void* to, const void* from, std::size_t bytes) {
  using Target = Kokkos::View<char*, To, Kokkos::MemoryUnmanaged>;
  using Source = Kokkos::View<const char*, From, Kokkos::MemoryUnmanaged>;
  Kokkos::deep_copy(Target(static_cast<char*>(to), bytes), Source(static_cast<const char*>(from), bytes));
}

}  // namespace

void start_kokkos(int& argc, char** argv) {
  if (!Kokkos::is_initialized()) {
    auto guard = std::make_shared<Kokkos::ScopeGuard>(argc, argv);
    runtime() = std::move(guard);  // Made after Kokkos's own statics, so destroyed before them.
  }
}

void start_kokkos() {
  int argc = 0;
  start_kokkos(argc, nullptr);
}

MemoryLimit memory_limit() {
  auto machine = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (std::size_t group = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> group) {
    machine = std::min(machine, group);
  }
  std::size_t process = machine;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA, RLIMIT_RSS}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    process = std::min<std::size_t>(process, limit.rlim_cur);
  }
  return {.machine = machine, .process = process};
}

void map_pages(void* start, std::size_t bytes) {
  constexpr std::size_t worthwhile = std::size_t{1} << 20U;
  constexpr std::size_t page = std::size_t{1} << 16U;  // The largest that any system has.
  if (bytes < worthwhile || std::align(page, page, start, bytes) == nullptr) {
    return;
  }
  // Each thread maps the share that its loops will take. If the system declines, the pages come on first use.
  const int parts = thread_count(static_cast<Offset>(bytes / sizeof(double)));
  for_each_part("partita::map_pages", parts, [&](int part) {
    const Range pages = even_share(static_cast<Offset>(bytes / page), parts, part);
    madvise(static_cast<std::byte*>(start) + pages.begin * page, pages.size() * page, MADV_POPULATE_WRITE);
  });
}

namespace detail {

std::shared_ptr<std::byte> allocate(const char* label, std::size_t bytes, Memory memory) {
  if (bytes == 0) {
    return nullptr;
  }
  start_kokkos();
  std::shared_ptr<std::byte> block;
  try {
    block =
        memory == Memory::host ? allocate_in<Kokkos::HostSpace>(label, bytes) : allocate_in<DeviceSpace>(label, bytes);
  } catch (const std::exception&) {  // Kokkos's type for this differs between releases.
    throw LocalError("out of memory: cannot allocate {} bytes for {}", bytes, label);
  }
  map_pages(block.get(), memory == Memory::host ? bytes : 0);
  return block;
}

void copy_bytes(void* to, Memory to_memory, const void* from, Memory from_memory, std::size_t bytes) {
  if (bytes == 0) {
    return;
  }
  if (to_memory == Memory::host && from_memory == Memory::host) {
    const int parts = thread_count(static_cast<Offset>(bytes / sizeof(double)));
    for_each_part("partita::copy_bytes", parts, [&](int part) {
      const Range share = even_share(static_cast<Offset>(bytes), parts, part);
      std::memcpy(static_cast<std::byte*>(to) + share.begin, static_cast<const std::byte*>(from) + share.begin,
                  share.size());
    });
  } else if constexpr (on_gpu) {
    if (to_memory == Memory::host) {
      copy_between<Kokkos::HostSpace, DeviceSpace>(to, from, bytes);
    } else if (from_memory == Memory::host) {
      copy_between<DeviceSpace, Kokkos::HostSpace>(to, from, bytes);
    } else {
      copy_between<DeviceSpace, DeviceSpace>(to, from, bytes);
    }
  }
}

}  // namespace detail
}  // namespace partita
