#pragma once

#include <concepts>
#include <format>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace partita {

namespace detail {
std::string format_erased(std::string_view pattern, std::format_args arguments);
}

/// `std::format`, with the formatting code compiled once rather than into every caller.
template <class... Args> std::string compose(std::format_string<const Args&...> pattern, const Args&... arguments) {
  return detail::format_erased(pattern.get(), std::make_format_args(arguments...));
}

/// A failure that every rank raises with the same message. The objects involved stay usable.
class Error : public std::runtime_error {
public:
  template <class... Args>
  explicit Error(std::format_string<const Args&...> pattern, const Args&... arguments)
      : std::runtime_error(compose(pattern, arguments...)) {}
};

/// A failure that other ranks may not know of. Uncaught, it makes `run` abort the job.
class LocalError : public std::runtime_error {
public:
  template <class... Args>
  explicit LocalError(std::format_string<const Args&...> pattern, const Args&... arguments)
      : std::runtime_error(compose(pattern, arguments...)) {}
};

/// Converts `value`, or raises a `LocalError` that calls it `what`.
template <std::integral To> To narrow(std::integral auto value, std::string_view what) {
  if (!std::in_range<To>(value)) {
    throw LocalError("{} is {}, past the limit of {}", what, value, std::numeric_limits<To>::max());
  }
  return static_cast<To>(value);
}

}  // namespace partita
