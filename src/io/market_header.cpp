#include "market_header.hpp"

#include "words.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace partita {
namespace detail {
namespace {

using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

/// The line in lower case, from its first word on, if it starts with a percent sign.
std::string uncommented(std::string_view line) {
  const std::size_t start = std::min(line.find_first_not_of("% \t"), line.size());
  std::string text(line.substr(0, start).contains('%') ? line.substr(start) : "");
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

template <class Value>
Value choose(Words& words, std::string_view what, std::initializer_list<std::pair<std::string_view, Value>> known) {
  const std::string_view word = words.word();
  if (const auto found = std::ranges::find(known, word, &std::pair<std::string_view, Value>::first);
      found != known.end()) {
    return found->second;
  }
  const std::string names(std::from_range, known | std::views::keys | std::views::join_with(std::string_view(", ")));
  throw LocalError("the banner's {} is {}; expected one of: {}", what, word.empty() ? "missing" : quoted(word), names);
}

void parse_banner(std::string_view line, MatrixMarketHeader& header) {
  const std::string text = uncommented(line);
  Words words(text);
  choose<bool>(words, "first word", {{"matrixmarket", true}});
  choose<bool>(words, "object", {{"matrix", true}});
  header.is_array = choose<bool>(words, "layout", {{"coordinate", false}, {"array", true}});
  header.field = choose<Field>(words, "field",
                               {{"real", Field::real},
                                {"double", Field::real},
                                {"integer", Field::real},
                                {"complex", Field::complex},
                                {"pattern", Field::pattern}});
  header.symmetry = choose<Symmetry>(words, "symmetry",
                                     {{"general", Symmetry::general},
                                      {"symmetric", Symmetry::symmetric},
                                      {"skew-symmetric", Symmetry::skew_symmetric},
                                      {"hermitian", Symmetry::hermitian}});
  if (header.is_array && header.field == Field::pattern) {
    throw LocalError("an array cannot be a pattern");
  }
}

void parse_sizes(Words words, MatrixMarketHeader& header) {
  header.rows = words.integer("number of rows");
  header.columns = words.integer("number of columns");
  header.entries = header.is_array ? 0 : words.integer("number of entries");
  words.require_end(header.is_array ? "the two sizes of an array" : "the three sizes");
  if (std::min({header.rows, header.columns, header.entries}) < 0) {
    throw LocalError("a size is negative");
  }
  if (header.symmetry != Symmetry::general && header.rows != header.columns) {
    throw LocalError("a matrix stored as one triangle must be square, but this one is {} by {}", header.rows,
                     header.columns);
  }
  if (!header.is_array) {
    return;
  }
  if (static_cast<double>(header.rows) * static_cast<double>(header.columns) > 0x1p61) {
    throw LocalError("no file can hold an array of {} by {}", header.rows, header.columns);
  }
  const GlobalId n = header.rows;
  header.entries = header.symmetry == Symmetry::general          ? n * header.columns
                   : header.symmetry == Symmetry::skew_symmetric ? n * (n - 1) / 2
                                                                 : n * (n + 1) / 2;
}

}  // namespace

bool is_market_banner(std::string_view line) { return Words(uncommented(line)).word().starts_with("matrixmarket"); }

MatrixMarketHeader read_market_header(TextFile& file) {
  MatrixMarketHeader header;
  bool has_banner = false;
  bool has_sizes = false;
  file.read_head([&](std::string_view line) {
    if (has_sizes) {
      return false;
    }
    if (!has_banner && is_market_banner(line)) {
      parse_banner(line, header);
      has_banner = true;
    } else if (const Words words(line); !words.at_end()) {
      if (!has_banner) {
        throw LocalError("expected a banner such as \"%%MatrixMarket matrix coordinate real general\", but found {}",
                         quoted(line));
      }
      parse_sizes(words, header);
      has_sizes = true;
    }
    return true;
  });
  if (!has_sizes) {
    throw Error("{}: the file ends before its {}", file.end_of_head(),
                has_banner ? "size line" : "Matrix Market banner");
  }
  return header;
}

}  // namespace detail

MatrixMarketHeader read_matrix_market_header(const Communicator& comm, const std::filesystem::path& path) {
  TextFile file(comm, path);
  return detail::read_market_header(file);
}

}  // namespace partita
