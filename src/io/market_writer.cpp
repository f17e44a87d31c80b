#include <partita/io/matrix_market.hpp>

#include "shares.hpp"

#include <partita/comm/binary_file.hpp>
#include <partita/core/profile.hpp>

#include <array>
#include <charconv>

namespace partita {
namespace {

/// Appends the shortest text that reads back as `number`, and then `separator`.
void append(std::string& text, auto number, char separator) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  text.push_back(separator);
}

/// Single precision is written as the double that equals it, since that is how readers take it.
template <Scalar T> void append_value(std::string& text, T value) {
  if constexpr (is_complex<T>) {
    append(text, double{value.real()}, ' ');
    append(text, double{value.imag()}, '\n');
  } else {
    append(text, double{value}, '\n');
  }
}

template <Scalar T> constexpr std::string_view field_name = is_complex<T> ? "complex" : "real";

}  // namespace

template <Scalar T> void write_matrix_market(const std::filesystem::path& path, const PartitionedVector<T>& x) {
  const Phase phase("write");
  OutputFile file(x.comm(), path);
  file.append_once(
      compose("%%MatrixMarket matrix array {} general\n{} 1\n", field_name<T>, x.partition().global_size()));
  std::string text;
  for (const T value : detail::ordered_share(x)) {
    append_value(text, value);
  }
  file.append(text);
  file.commit();
}

template <Scalar T> void write_matrix_market(const std::filesystem::path& path, const PartitionedSparseMatrix<T>& a) {
  const Phase phase("write");
  OutputFile file(a.comm(), path);
  file.append_once(compose("%%MatrixMarket matrix coordinate {} general\n{} {} {}\n", field_name<T>,
                           a.rows().global_size(), a.columns().global_size(), a.entry_count()));
  std::string text;
  for (const auto& [row, column, value] : detail::ordered_share(a)) {
    append(text, row + 1, ' ');
    append(text, column + 1, ' ');
    append_value(text, value);
  }
  file.append(text);
  file.commit();
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template void write_matrix_market(const std::filesystem::path&, const PartitionedVector<T>&);                        \
  template void write_matrix_market(const std::filesystem::path&, const PartitionedSparseMatrix<T>&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
