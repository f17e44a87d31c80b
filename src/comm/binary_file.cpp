#include <partita/comm/binary_file.hpp>

#include <partita/comm/agree.hpp>
#include <partita/comm/collectives.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>

namespace partita {
namespace {

namespace fs = std::filesystem;

/// Passes on the result of a system call, unless it means failure.
template <class Result> Result or_fail(Result result) {
  if (result < 0) {
    throw LocalError("{}", std::generic_category().message(errno));
  }
  return result;
}

}  // namespace

Offset regular_file_size(const fs::path& path) {
  std::error_code failure;
  const auto size = fs::file_size(path, failure);
  if (failure) {
    throw LocalError("cannot open the file: {}", failure == std::errc::not_supported
                                                     ? "ranks read it in parts, so it must be a regular file"
                                                     : failure.message());
  }
  return static_cast<Offset>(size);
}

BinaryFile::BinaryFile(Communicator comm, fs::path path) : comm_(std::move(comm)), path_(std::move(path)) {
  agree_at(comm_, name(), [&] { size_ = regular_file_size(path_); });
  size_ = broadcast(comm_, size_);
}

void BinaryFile::read(Offset offset, std::span<std::byte> bytes) const {
  agree_at(comm_, name(), [&] {
    std::ifstream file(path_, std::ios::binary);
    if (!file) {
      throw LocalError("cannot open the file: {}", std::generic_category().message(errno));
    }
    if (!file.seekg(offset).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
      throw LocalError("cannot read {} bytes at byte {}; the file has {}", bytes.size(), offset, size_);
    }
  });
}

void OutputFile::attempt(const auto& work) const { agree_at(comm_, name_ + ": cannot write the file", work); }

OutputFile::OutputFile(Communicator comm, const fs::path& path) : comm_(std::move(comm)), name_(path.string()) {
  try {
    attempt([&] {
      if (!comm_.is_root()) {
        return;
      }
      std::error_code ignored;  // What is wrong with the path shows when the file is opened.
      const fs::file_status earlier = fs::status(path, ignored);
      if (!path.has_filename() || (fs::exists(earlier) && !fs::is_regular_file(earlier))) {
        throw LocalError("it is not a regular file");
      }
      target_ = fs::exists(earlier) ? fs::canonical(path, ignored) : path;
      temporary_ = compose("{}.{:08x}.part", target_.string(), std::random_device()());
      descriptor_ = or_fail(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    });
    temporary_ = broadcast(comm_, temporary_);
    attempt([&] {
      if (!comm_.is_root()) {
        descriptor_ = or_fail(::open(temporary_.c_str(), O_WRONLY | O_CLOEXEC));
      }
    });
  } catch (...) {
    discard();
    throw;
  }
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::discard() noexcept {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
  if (comm_.is_root() && !temporary_.empty()) {
    ::unlink(temporary_.c_str());
  }
}

void OutputFile::append(std::span<const std::byte> bytes) {
  Offset offset = size_ + exclusive_sum(comm_, std::ssize(bytes));
  size_ += all_reduce(comm_, std::ssize(bytes), Op::sum);
  attempt([&] {
    while (!bytes.empty()) {
      const auto written = or_fail(::pwrite(descriptor_, bytes.data(), bytes.size(), offset));
      bytes = bytes.subspan(written);
      offset += written;
    }
  });
}

void OutputFile::commit() {
  attempt([&] {
    or_fail(::fsync(descriptor_));
    or_fail(::close(std::exchange(descriptor_, -1)));
  });
  attempt([&] {
    if (comm_.is_root()) {
      std::error_code ignored;  // A new file keeps its default permissions.
      if (const fs::file_status earlier = fs::status(target_, ignored); fs::exists(earlier)) {
        fs::permissions(temporary_, earlier.permissions(), ignored);
      }
      or_fail(std::rename(temporary_.c_str(), target_.c_str()));
    }
  });
  temporary_.clear();
}

}  // namespace partita
