#include "words.hpp"

#include <algorithm>
#include <cmath>

namespace partita::detail {

std::string quoted(std::string_view word) {
  constexpr std::size_t longest = 40;
  return compose("{:?}{}", word.substr(0, longest), word.size() > longest ? "..." : "");
}

std::optional<double> parse_unusual_number(std::string_view word) {
  std::string text(word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word);
  std::ranges::replace_if(text, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  // Fortran drops the letter from an exponent of three digits.
  if (const std::size_t sign = text.find_last_of("+-"); sign != std::string::npos && sign > 0 &&
                                                        sign + 4 == text.size() && text.contains('.') &&
                                                        text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, "e");
  }
  const auto parse = [&](auto& value) {
    const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return stop == text.data() + text.size() ? error : std::errc::invalid_argument;
  };
  double value = 0;
  const std::errc error = parse(value);
  if (error != std::errc::result_out_of_range) {
    return error == std::errc{} ? std::optional(value) : std::nullopt;
  }
  if (Wide wide = 0; parse(wide) == std::errc{} && std::fabs(wide) < 1) {
    return static_cast<double>(wide);
  }
  throw LocalError("{} is out of the range of a double", quoted(word));
}

std::string_view Words::word() {
  const char* const first = next_;
  while (!at_end() && !is_space(*next_)) {
    ++next_;
  }
  const std::string_view result(first, next_);
  skip_space();
  return result;
}

std::string_view Words::required_word(std::string_view what) {
  if (at_end()) {
    throw LocalError("the line ends before its {}", what);
  }
  return word();
}

double Words::unusual_real(std::string_view what) {
  const std::string_view text = required_word(what);
  if (const auto value = parse_unusual_number(text)) {
    return *value;
  }
  throw LocalError("{} {} is not a number{}", what, quoted(text),
                   text.contains(',') ? "; use a decimal point, and spaces between numbers" : "");
}

GlobalId Words::unusual_integer(std::string_view what) {
  const std::string_view text = required_word(what);
  const auto value = parse_unusual_number(text);
  if (!value || *value != std::trunc(*value)) {
    throw LocalError("{} {} is not a whole number", what, quoted(text));
  }
  if (std::fabs(*value) >= 0x1p53) {
    throw LocalError("{} {} is too large", what, quoted(text));
  }
  return static_cast<GlobalId>(*value);
}

}  // namespace partita::detail
