#pragma once

#include <partita/core/error.hpp>
#include <partita/core/types.hpp>

#include <charconv>
#include <optional>
#include <string_view>

namespace partita::detail {

/// A word of a file, shortened and made printable for a message.
std::string quoted(std::string_view word);

/// Reads a number in the forms that `std::from_chars` leaves out: with a plus sign, with a Fortran
/// exponent, or too small for a double.
std::optional<double> parse_unusual_number(std::string_view word);

/// Takes one line apart at spaces and tabs. A `%` or `#` starts a comment. Failures are a `LocalError`.
class Words {
public:
  explicit Words(std::string_view line) : next_(line.data()), end_(line.data() + line.size()) { skip_space(); }

  bool at_end() const { return next_ == end_ || *next_ == '%' || *next_ == '#'; }

  /// The next word, or nothing at the end.
  std::string_view word();

  GlobalId integer(std::string_view what) {
    GlobalId value = 0;
    return take(value) ? value : unusual_integer(what);
  }

  template <std::floating_point R> R real(std::string_view what) {
    double value = 0;
    if (!take(value)) {
      value = unusual_real(what);
    }
    if (std::same_as<R, float> && std::isinf(static_cast<R>(value)) && std::isfinite(value)) {
      throw LocalError("{} is too large for single precision", value);
    }
    return static_cast<R>(value);
  }

  void require_end(std::string_view after) {
    if (!at_end()) {
      throw LocalError("unexpected {} after {}", quoted(word()), after);
    }
  }

private:
  static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

  void skip_space() {
    while (next_ != end_ && is_space(*next_)) {
      ++next_;
    }
  }

  bool take(auto& value) {
    const auto [stop, error] = std::from_chars(next_, end_, value);
    if (error != std::errc{} || (stop != end_ && !is_space(*stop))) {
      return false;
    }
    next_ = stop;
    skip_space();
    return true;
  }

  std::string_view required_word(std::string_view what);
  GlobalId unusual_integer(std::string_view what);
  double unusual_real(std::string_view what);

  const char* next_;
  const char* end_;
};

}  // namespace partita::detail
