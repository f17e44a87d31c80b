#include <partita/comm/text_file.hpp>

#include <partita/comm/binary_file.hpp>
#include <partita/comm/collectives.hpp>
#include <partita/core/loops.hpp>

#include <zlib.h>

#include <cerrno>
#include <cstring>

namespace partita {
namespace {

constexpr std::size_t read_bytes = std::size_t{1} << 17U;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
/// Deflate cannot compress better than this.
constexpr Offset max_inflation = 1032;

}  // namespace

TextFile::TextFile(Communicator comm, const std::filesystem::path& path)
    : comm_(std::move(comm)), name_(path.string()), buffer_(max_line_bytes + read_bytes + 1) {
  agree_at(comm_, name_, [&] { open(path); });
  if (broadcast(comm_, gzdirect(file_.get()) == 0)) {
    max_inflated_bytes_ = all_reduce(comm_, static_cast<Offset>(memory_per_rank(comm_)), Op::sum);
    agree_at(comm_, name_, [&] { find_inflated_size(); });
  }
  size_ = broadcast(comm_, size_);
}

void TextFile::open(const std::filesystem::path& path) {
  size_ = regular_file_size(path);
  file_ = {gzopen(path.c_str(), "rb"), gzclose};
  if (!file_) {
    throw LocalError("cannot open the file: {}", std::generic_category().message(errno));
  }
  const std::size_t first = read(buffer_.data(), byte_order_mark.size());
  if (std::string_view(buffer_.data(), first) == byte_order_mark) {
    body_start_ = std::ssize(byte_order_mark);
  }
}

/// Sharing out a compressed file takes its true size, which only inflating it tells. One rank makes do with a bound.
void TextFile::find_inflated_size() {
  size_ *= max_inflation;
  if (comm_.is_root() && comm_.size() > 1) {
    while (read(buffer_.data(), read_bytes) > 0) {
    }
    size_ = gztell(file_.get());
  }
}

std::size_t TextFile::read(char* target, std::size_t bytes) {
  const int count = gzread(file_.get(), target, static_cast<unsigned>(bytes));
  int code = Z_OK;
  const std::string_view message = gzerror(file_.get(), &code);
  if (count < 0 || (count == 0 && code != Z_OK)) {
    throw LocalError("cannot read the file: {}", message.substr(std::min(message.size(), name_.size() + 2)));
  }
  if (gztell(file_.get()) > max_inflated_bytes_) {
    throw LocalError("the file inflates to more than the {:.1f} GB of memory that all ranks have",
                     static_cast<double>(max_inflated_bytes_) / 1e9);
  }
  return count;
}

std::size_t TextFile::refill() {
  std::size_t filled = unread_.size();
  std::ranges::copy(unread_, buffer_.begin());
  for (;;) {
    std::size_t added = read(&buffer_[filled], read_bytes);
    if (added == 0 && filled == 0) {
      unread_ = {};
      return 0;
    }
    if (added == 0) {
      buffer_[filled] = '\n';  // The last line may lack its own.
      added = 1;
    }
    unread_ = {buffer_.data(), filled + added};
    buffered_until_ += static_cast<Offset>(added);
    const std::size_t length = unread_.find('\n', filled);
    filled += added;
    if (std::min(length, filled) > max_line_bytes) {
      throw LocalError("the line is longer than {} bytes", max_line_bytes);
    }
    if (length != std::string_view::npos) {
      return length;
    }
  }
}

void TextFile::seek(Offset start, Offset stop) {
  gzclearerr(file_.get());
  if (gzseek(file_.get(), start, SEEK_SET) < 0) {
    throw LocalError("cannot seek to byte {}", start);
  }
  unread_ = {};
  buffered_until_ = start;
  stop_ = stop;
}

void TextFile::seek_share() {
  const Range share = even_share(std::max<Offset>(body_bytes(), 0), comm_.size(), comm_.rank());
  if (share.begin == 0) {
    seek(body_start_, body_start_ + share.end);
  } else {
    // A line belongs to the share that it starts in.
    seek(body_start_ + share.begin - 1, body_start_ + share.end);
    next_line();
  }
}

void TextFile::finish_body(const std::optional<std::string>& failure, Offset lines) {
  raise(failure, head_lines_ + exclusive_sum(comm_, lines) + lines + 1);
  body_lines_ = all_reduce(comm_, lines, Op::sum);
}

void TextFile::raise(const std::optional<std::string>& failure, Offset line) const {
  raise_first(comm_,
              failure.transform([&](const std::string& cause) { return compose("{}: {}", place(line), cause); }));
}

std::string TextFile::place(Offset line) const { return compose("{}:{}", name_, std::max<Offset>(line, 1)); }

}  // namespace partita
