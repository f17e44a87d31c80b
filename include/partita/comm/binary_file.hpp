#pragma once

#include <partita/comm/communicator.hpp>
#include <partita/core/types.hpp>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace partita {

/// The size of a regular file. Anything else is a `LocalError` that says what it is.
Offset regular_file_size(const std::filesystem::path& path);

/// A file whose parts all ranks read by position.
class BinaryFile {
public:
  /// Collective.
  BinaryFile(Communicator comm, std::filesystem::path path);

  const Communicator& comm() const { return comm_; }
  Offset size() const { return size_; }
  std::string name() const { return path_.string(); }
  /// Fills `bytes` from `offset` on; both may differ between ranks. Collective.
  void read(Offset offset, std::span<std::byte> bytes) const;

private:
  Communicator comm_;
  std::filesystem::path path_;
  Offset size_ = 0;
};

/// A file that all ranks write. It grows under a temporary name and replaces `path` only in `commit`,
/// so a failure never damages an earlier file. Failures are an `Error` on every rank.
class OutputFile {
public:
  /// Collective.
  OutputFile(Communicator comm, const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes the temporary file, unless it was committed.
  ~OutputFile();

  /// Appends every rank's bytes, in rank order. Collective.
  void append(std::span<const std::byte> bytes);
  void append(std::string_view text) { append(std::as_bytes(std::span(text))); }
  /// Appends rank 0's text alone. Collective.
  void append_once(std::string_view text) { append(comm_.is_root() ? text : std::string_view()); }
  /// Collective.
  void commit();

private:
  void attempt(const auto& work) const;
  void discard() noexcept;

  Communicator comm_;
  std::string name_;
  std::filesystem::path target_;
  std::string temporary_;
  int descriptor_ = -1;
  Offset size_ = 0;
};

}  // namespace partita
