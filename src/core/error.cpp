#include <partita/core/error.hpp>

namespace partita::detail {

std::string format_erased(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

}  // namespace partita::detail
