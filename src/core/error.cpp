#include <partita/core/error.hpp>

namespace partita::detail {

std::string compose(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

}  // namespace partita::detail
