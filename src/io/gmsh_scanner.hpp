#pragma once

#include "words.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace partita::detail {

/// Reads the lines and numbers of a Gmsh file in memory. Failures are a `LocalError`.
class GmshScanner {
public:
  explicit GmshScanner(std::string_view contents) : all_(contents), rest_(contents) { skip("\xEF\xBB\xBF"); }

  /// `:line` in a text file, and the byte in a binary one.
  std::string place() const {
    const std::string_view read = all_.substr(0, all_.size() - rest_.size());
    return has_been_binary_ ? compose(": byte {}", read.size()) : compose(":{}", std::ranges::count(read, '\n') + 1);
  }

  bool at_end() {
    skip_space();
    return rest_.empty();
  }

  std::string_view word() {
    skip_space();
    return take(std::min(rest_.find_first_of(space), rest_.size()));
  }

  /// The rest of this line, without its ending.
  std::string_view line() {
    std::string_view text = take(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    text.remove_suffix(text.size() - (text.find_last_not_of(space) + 1));
    return text;
  }

  /// Goes past the line `$End<section>`.
  void skip_section(std::string_view section) {
    const std::string end = compose("$End{}", section);
    if (!rest_.contains(end)) {
      throw LocalError("the section {} has no end", quoted(section));
    }
    take(rest_.find(end) + end.size());
  }

  void end_section(std::string_view section) {
    is_binary_ = false;
    if (const std::string_view found = word(); found != compose("$End{}", section)) {
      throw LocalError("expected $End{}, but found {}", section, found.empty() ? "the end of the file" : quoted(found));
    }
  }

  /// The numbers from the next line to the end of the section are binary.
  void start_binary() {
    line();
    skip("\r");
    skip("\n");
    is_binary_ = has_been_binary_ = true;
  }

  void swap_bytes() { swaps_ = true; }

  /// An integer that a binary file stores as `Stored`.
  template <std::signed_integral Stored = std::int32_t> std::int64_t integer(std::string_view what) {
    if (is_binary_) {
      return binary<Stored>(what);
    }
    std::int64_t value = 0;
    return plain(value) ? value : Words(required_word(what)).integer(what);
  }

  double real(std::string_view what) {
    if (is_binary_) {
      return std::bit_cast<double>(binary<std::int64_t>(what));
    }
    double value = 0;
    return plain(value) ? value : Words(required_word(what)).real<double>(what);
  }

  /// Refuses a count of items that the rest of the file is too short for.
  std::int64_t plausible(std::int64_t count, std::string_view what) const {
    if (count < 0 || count > std::ssize(rest_) / 2) {
      throw LocalError("the {} is {}, but only {} bytes follow; is the file truncated?", what, count, rest_.size());
    }
    return count;
  }

private:
  static constexpr std::string_view space = " \t\r\n";

  static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  void skip(std::string_view prefix) { take(rest_.starts_with(prefix) ? prefix.size() : 0); }
  void skip_space() { take(std::ranges::find_if_not(rest_, is_space) - rest_.begin()); }

  std::string_view required_word(std::string_view what) {
    if (at_end()) {
      throw LocalError("the file ends before its next {}", what);
    }
    return word();
  }

  bool plain(auto& value) {
    skip_space();
    const auto [stop, error] = std::from_chars(std::to_address(rest_.begin()), std::to_address(rest_.end()), value);
    const auto length = static_cast<std::size_t>(stop - std::to_address(rest_.begin()));
    const bool is_whole = error == std::errc{} && length < rest_.size() && is_space(rest_[length]);
    take(is_whole ? length : 0);
    return is_whole;
  }

  template <class Stored> Stored binary(std::string_view what) {
    Stored value{};
    if (rest_.size() < sizeof value) {
      throw LocalError("the file ends before its next {}", what);
    }
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return swaps_ ? std::byteswap(value) : value;
  }

  std::string_view all_;
  std::string_view rest_;
  bool is_binary_ = false;
  bool has_been_binary_ = false;
  bool swaps_ = false;
};

}  // namespace partita::detail
