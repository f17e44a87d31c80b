#pragma once

#include <partita/comm/text_file.hpp>
#include <partita/io/matrix_market.hpp>

namespace partita::detail {

/// Whether the line is a Matrix Market banner, whatever its letter case and spacing.
bool is_market_banner(std::string_view line);

/// Reads up to the size line. Collective.
MatrixMarketHeader read_market_header(TextFile& file);

}  // namespace partita::detail
