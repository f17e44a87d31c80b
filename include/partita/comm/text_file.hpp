#pragma once

#include <partita/comm/agree.hpp>
#include <partita/core/memory.hpp>
#include <partita/core/types.hpp>

#include <filesystem>
#include <optional>
#include <string_view>

struct gzFile_s;

namespace partita {

/// A text file, plain or gzip-compressed, that all ranks read: its head together, its body in shares.
/// Lines come without their line ending or a byte-order mark.
class TextFile {
public:
  static constexpr std::size_t max_line_bytes = std::size_t{1} << 20U;

  /// Collective. Inflating is serial by nature: each rank inflates all that precedes its share. A file that inflates
  /// to more than the memory of all ranks is an `Error`.
  TextFile(Communicator comm, const std::filesystem::path& path);

  const Communicator& comm() const { return comm_; }
  /// An upper bound on the bytes that follow the head.
  Offset body_bytes() const { return size_ - body_start_; }

  /// Offers lines to `take` while it returns true, on every rank alike. Those join the head. A
  /// `LocalError` from `take` becomes an `Error` that names the file and line. Collective.
  void read_head(const std::predicate<std::string_view> auto& take) {
    const auto failure = failure_of([&] {
      seek(body_start_, size_);
      for (auto line = next_line(); line && take(whole(*line)); line = next_line()) {
        body_start_ = position();
        ++head_lines_;
      }
    });
    raise(failure, head_lines_ + 1);
  }

  /// Calls `parse` on each line of this rank's share of the body. Shares follow in rank order. The
  /// first `LocalError` in the file becomes an `Error` that names the file and line. Collective.
  void read_body(std::invocable<std::string_view> auto parse) {
    Offset lines = 0;
    const auto failure = failure_of([&] {
      seek_share();
      for (auto line = next_line(); line; line = next_line()) {
        parse(*line);
        ++lines;
      }
    });
    finish_body(failure, lines);
  }

  /// `file:line` for the head's last line, and for the last line that has been read.
  std::string end_of_head() const { return place(head_lines_); }
  std::string end_of_body() const { return place(head_lines_ + body_lines_); }
  const std::string& name() const { return name_; }

private:
  std::optional<std::string_view> next_line() {
    if (position() >= stop_) {
      return std::nullopt;
    }
    std::size_t length = unread_.find('\n');
    if (length == std::string_view::npos) [[unlikely]] {
      length = refill();
      if (unread_.empty()) {
        return std::nullopt;
      }
    }
    std::string_view line = unread_.substr(0, length);
    unread_.remove_prefix(length + 1);
    if (line.ends_with('\r')) {
      line.remove_suffix(1);
    }
    return line;
  }

  static std::string_view whole(std::string_view line) {
    if (const std::size_t cr = line.find('\r'); line.find_first_not_of('\r', cr) != std::string_view::npos) {
      throw LocalError("lines end in a lone carriage return; save the file with LF or CRLF line ends");
    }
    return line;
  }

  Offset position() const { return buffered_until_ - std::ssize(unread_); }
  std::size_t refill();
  std::size_t read(char* target, std::size_t bytes);
  void open(const std::filesystem::path& path);
  void find_inflated_size();
  void seek(Offset start, Offset stop);
  void seek_share();
  void finish_body(const std::optional<std::string>& failure, Offset lines);
  void raise(const std::optional<std::string>& failure, Offset line) const;
  std::string place(Offset line) const;

  Communicator comm_;
  std::string name_;
  std::shared_ptr<gzFile_s> file_;
  Offset size_ = 0;
  Offset max_inflated_bytes_ = std::numeric_limits<Offset>::max();
  Offset body_start_ = 0;
  Offset head_lines_ = 0;
  Offset body_lines_ = 0;
  Buffer<char> buffer_;
  std::string_view unread_;
  Offset buffered_until_ = 0;
  Offset stop_ = 0;  // Lines that start here or later are another rank's.
};

}  // namespace partita
