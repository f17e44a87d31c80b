#pragma once

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace partita {

/// Where kernels run: Kokkos's default execution space.
using ExecutionSpace = Kokkos::DefaultExecutionSpace;
using DeviceSpace = ExecutionSpace::memory_space;

/// Whether kernels run on a GPU, whose memory the host cannot read.
inline constexpr bool on_gpu = !std::is_same_v<DeviceSpace, Kokkos::HostSpace>;

/// Where data lives. Without a GPU the two are one.
enum class Memory : std::uint8_t { host = 0, device = on_gpu ? 1 : 0 };

template <class Space>
inline constexpr Memory memory_of =
    Kokkos::SpaceAccessibility<Kokkos::HostSpace, Space>::accessible ? Memory::host : Memory::device;

/// Starts Kokkos unless it is running. If this call started it, it is finalized after the last
/// array has gone. Kokkos removes its own options from the arguments.
void start_kokkos(int& argc, char** argv);
void start_kokkos();

/// Waits for the GPU's kernels. Host kernels have finished when they return.
inline void fence(Memory memory = Memory::device) {
  if (memory != Memory::host) {
    ExecutionSpace().fence();
  }
}

/// The memory that this process may use, by the machine, its control group and its own limits.
struct MemoryLimit {
  std::size_t machine;  ///< Bytes shared by all ranks on the machine.
  std::size_t process;  ///< Bytes for this rank alone.
};
MemoryLimit memory_limit();

/// Has the system map fresh host memory that is about to be written whole, which costs half of a fault per page.
void map_pages(void* start, std::size_t bytes);

namespace detail {

std::shared_ptr<std::byte> allocate(const char* label, std::size_t bytes, Memory memory);
void copy_bytes(void* to, Memory to_memory, const void* from, Memory from_memory, std::size_t bytes);

template <class T> struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class U> explicit BufferAllocator(BufferAllocator<U>) {}

  T* allocate(std::size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* data, std::size_t count) { std::allocator<T>().deallocate(data, count); }
  template <class U> void construct(U* place) { ::new (static_cast<void*>(place)) U; }
  bool operator==(const BufferAllocator&) const = default;
};

}  // namespace detail

/// A growable host array for set-up work: `resize` does not zero it.
template <class T> using Buffer = std::vector<T, detail::BufferAllocator<T>>;

/// A buffer whose entries the caller will all set.
template <class T> Buffer<T> buffer_to_fill(std::size_t size) {
  Buffer<T> buffer(size);
  map_pages(buffer.data(), size * sizeof(T));
  return buffer;
}

}  // namespace partita
