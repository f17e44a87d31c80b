#pragma once

#include <partita/core/loops.hpp>
#include <partita/core/memory.hpp>
#include <partita/core/types.hpp>

#include <ranges>
#include <span>

namespace partita {

/// A Kokkos view of device memory that someone else owns.
template <class T> using View = Kokkos::View<T*, DeviceSpace, Kokkos::MemoryUnmanaged>;

/// A fixed-size array in a labelled Kokkos allocation. Copies share their data, as views do.
template <Plain T, Memory Where = Memory::device> class Array {
public:
  using value_type = T;
  static constexpr Memory memory = Where;

  Array() = default;

  /// Leaves the entries uninitialized.
  Array(const char* label, std::integral auto size)
      : bytes_(detail::allocate(label, static_cast<std::size_t>(size) * sizeof(T), Where)),
        size_(static_cast<std::size_t>(size)) {}

  Array(const char* label, std::integral auto size, T value) : Array(label, size) { fill(value); }

  /// Copies values from the host.
  Array(const char* label, std::span<const T> values) : Array(label, values.size()) {
    detail::copy_bytes(data(), Where, values.data(), Memory::host, values.size_bytes());
  }

  /// Takes over a buffer, without a copy.
  explicit Array(Buffer<T>&& values)
    requires(Where == Memory::host)
      : size_(values.size()) {
    const auto kept = std::make_shared<Buffer<T>>(std::move(values));
    bytes_ = {kept, reinterpret_cast<std::byte*>(kept->data())};
  }

  T* data() const { return reinterpret_cast<T*>(bytes_.get()); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  /// The entries, for kernels to capture.
  std::span<T> span() const { return {data(), size_}; }

  T& operator[](std::integral auto i) const
    requires(Where == Memory::host)
  {
    return data()[i];
  }
  T* begin() const
    requires(Where == Memory::host)
  {
    return data();
  }
  T* end() const
    requires(Where == Memory::host)
  {
    return data() + size_;
  }

  void fill(T value) const {
    T* const entries = data();
    for_each_index("partita::fill", Where, size_, KOKKOS_LAMBDA(Offset i) { entries[i] = value; });
  }

  /// The first `count` entries, shared with this array.
  Array first(std::integral auto count) const {
    Array part = *this;
    part.size_ = static_cast<std::size_t>(count);
    return part;
  }

  /// A copy that shares nothing with this array.
  template <Memory To = Where> Array<T, To> clone(const char* label) const {
    Array<T, To> copy(label, size_);
    detail::copy_bytes(copy.data(), To, data(), Where, size_ * sizeof(T));
    return copy;
  }

  /// This array if it is in memory `To`, otherwise a copy there.
  template <Memory To> Array<T, To> mirror() const {
    if constexpr (To == Where) {
      return *this;
    } else {
      return clone<To>("partita::mirror");
    }
  }
  Array<T, Memory::host> on_host() const { return mirror<Memory::host>(); }
  Array<T> on_device() const { return mirror<Memory::device>(); }

  bool is_shared() const { return bytes_.use_count() > 1; }
  /// Keeps the allocation alive.
  std::shared_ptr<const void> owner() const { return bytes_; }

private:
  std::shared_ptr<std::byte> bytes_;
  std::size_t size_ = 0;
};

template <Plain T> using HostArray = Array<T, Memory::host>;

/// Lays the pieces that threads have made end to end. A single piece is taken over without a copy.
template <Plain T> HostArray<T> joined(const char* label, std::vector<Buffer<T>> pieces) {
  if (pieces.size() == 1) {
    return HostArray<T>(std::move(pieces.front()));
  }
  std::vector<std::size_t> starts{0};
  for (const Buffer<T>& piece : pieces) {
    starts.push_back(starts.back() + piece.size());
  }
  const HostArray<T> all(label, starts.back());
  for_each_part(label, static_cast<int>(pieces.size()),
                [&](int part) { std::ranges::copy(std::exchange(pieces[part], {}), all.data() + starts[part]); });
  return all;
}

/// An index table that both set-up code and kernels read. Without a GPU it is stored once.
template <Plain T> struct Mirrored {
  Mirrored() = default;
  explicit Mirrored(HostArray<T> values) : host(std::move(values)), device(host.on_device()) {}

  Mirrored first(std::integral auto count) const {
    Mirrored part;
    part.host = host.first(count);
    part.device = device.first(count);
    return part;
  }
  const T* in(Memory memory) const { return memory == Memory::host ? host.data() : device.data(); }

  HostArray<T> host;
  Array<T> device;
};

/// Has `write(T*)` set every entry of `target` from the processor that reads `memory`.
template <Plain T> void overwrite_from(Memory memory, View<T> target, const auto& write) {
  const HostArray<T> staged("staged values", memory == Memory::device ? 0 : target.size());
  write(memory == Memory::device ? target.data() : staged.data());
  detail::copy_bytes(target.data(), Memory::device, staged.data(), Memory::host, staged.size() * sizeof(T));
}

/// Contiguous storage: a standard container or span, an `Array`, a Kokkos view, an Eigen vector.
template <class A>
concept Contiguous = requires(A& array) {
  { std::data(array) } -> std::convertible_to<const void*>;
  std::size(array);
};

template <class A> using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<A&>()))>;

/// The memory that the container type `A` keeps its entries in.
template <class A> consteval Memory memory_of_container() {
  if constexpr (requires { typename A::memory_space; }) {
    return memory_of<typename A::memory_space>;
  } else if constexpr (requires { A::memory; }) {
    return A::memory;
  } else {
    return Memory::host;
  }
}

}  // namespace partita
