#include "market_reader.hpp"

#include "market_header.hpp"
#include "shares.hpp"
#include "words.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/core/profile.hpp>

#include <algorithm>

namespace partita {
namespace {

using detail::Words;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

[[noreturn]] void reject_index(std::string_view what, GlobalId index, GlobalId size) {
  throw LocalError("{} {} is out of range; {}", what, index,
                   index < 1 ? "Matrix Market indices start at 1" : compose("the size line gives {} {}s", size, what));
}

GlobalId parse_index(Words& words, std::string_view what, GlobalId size) {
  const GlobalId index = words.integer(what);
  if (index < 1 || index > size) [[unlikely]] {
    reject_index(what, index, size);
  }
  return index - 1;
}

template <Scalar T> class MarketReader {
public:
  MarketReader(const Communicator& comm, const std::filesystem::path& path)
      : comm_(comm), file_(comm, path), header_(detail::read_market_header(file_)) {}

  PartitionedSparseMatrix<T> read(int block_size, bool as_column) {
    refuse_the_impossible();
    const bool flips = as_column && header_.columns != 1;
    const auto [rows, columns] = detail::partitions_for<T>(comm_, file_.end_of_head(),
                                                           {.rows = flips ? header_.columns : header_.rows,
                                                            .columns = flips ? 1 : header_.columns,
                                                            .entries = header_.entries * (is_mirrored() ? 2 : 1)},
                                                           block_size);
    const Offset share = header_.entries / comm_.size();
    agree(comm_, [&] { triplets_.reserve((share + share / 8) * (is_mirrored() ? 2 : 1)); });
    map_pages(triplets_.data(), share * sizeof(Triplet<T>));
    file_.read_body([&](std::string_view line) { parse(line); });
    const Offset before = exclusive_sum(comm_, std::ssize(triplets_));
    require_promised_count(before);
    if (header_.is_array) {
      place_array_entries(before);
    }
    if (is_mirrored()) {
      refuse_both_triangles(rows.nodes(), block_size);
      agree(comm_, [&] { mirror(); });
    }
    for (Triplet<T>& entry : std::span(triplets_).first(flips ? triplets_.size() : 0)) {
      std::swap(entry.row, entry.column);
    }
    return {rows, columns, triplets_};
  }

private:
  bool is_mirrored() const { return header_.symmetry != Symmetry::general; }

  void refuse_the_impossible() const {
    if (header_.field == Field::complex && !is_complex<T>) {
      throw Error("{}: the entries are complex, and cannot be read as real", file_.name());
    }
    // Each number takes at least a digit and a separator.
    const int numbers = (header_.is_array ? 0 : 2) + (header_.field == Field::complex ? 2
                                                      : header_.field == Field::real  ? 1
                                                                                      : 0);
    if (header_.entries > (file_.body_bytes() + 1) / (2 * numbers)) {
      throw Error("{}: the size line promises {} entries, but the file is too short for them; is it truncated?",
                  file_.end_of_head(), header_.entries);
    }
  }

  void parse(std::string_view line) {
    Words words(line);
    if (words.at_end()) {
      return;
    }
    Triplet<T> entry{.row = 0, .column = 0, .value = 1};
    if (!header_.is_array) {
      entry.row = parse_index(words, "row", header_.rows);
      entry.column = parse_index(words, "column", header_.columns);
    }
    if (header_.field != Field::pattern) {
      entry.value = words.real<Real<T>>("value");
    }
    if constexpr (is_complex<T>) {
      entry.value.imag(header_.field == Field::complex ? words.real<Real<T>>("imaginary part") : 0);
    }
    words.require_end("the entry");
    if (is_mirrored() && !header_.is_array) {
      check_diagonal(entry);
    }
    triplets_.push_back(entry);
  }

  void check_diagonal(const Triplet<T>& entry) const {
    if (entry.row != entry.column) {
      return;
    }
    if (header_.symmetry == Symmetry::skew_symmetric && entry.value != T{}) {
      throw LocalError("diagonal entry {} of a skew-symmetric matrix is not zero", entry.row + 1);
    }
    if (header_.symmetry == Symmetry::hermitian && std::imag(entry.value) != 0) {
      throw LocalError("diagonal entry {} of a hermitian matrix is not real", entry.row + 1);
    }
  }

  /// Reads the body again, to give the line of an entry that `check(k)` rejects. `k` counts this rank's entries.
  void locate(const std::invocable<Offset> auto& check) {
    file_.read_body([&, k = Offset{0}](std::string_view line) mutable {
      if (!Words(line).at_end()) {
        check(k++);
      }
    });
  }

  void require_promised_count(Offset before) {
    const Offset found = all_reduce(comm_, std::ssize(triplets_), Op::sum);
    if (found < header_.entries) {
      throw Error("{}: the file ends after {} of the {} entries that its size line promises", file_.end_of_body(),
                  found, header_.entries);
    }
    if (found > header_.entries) {
      locate([&](Offset k) {
        if (before + k >= header_.entries) {
          throw LocalError("too many entries; the size line promises {}, but the file has {}", header_.entries, found);
        }
      });
    }
  }

  /// Arrays run down the columns; a triangle starts each at the diagonal, or just below it.
  void place_array_entries(Offset before) {
    const auto top = [&](GlobalId column) {
      return is_mirrored() ? column + (header_.symmetry == Symmetry::skew_symmetric ? 1 : 0) : 0;
    };
    GlobalId column = 0;
    GlobalId row = top(0) + before;
    for (Triplet<T>& entry : triplets_) {
      while (row >= header_.rows) {
        row += top(++column) - header_.rows;
      }
      entry.row = row++;
      entry.column = column;
    }
    const auto check_all = [&] {
      std::ranges::for_each(triplets_, [&](const Triplet<T>& entry) { check_diagonal(entry); });
    };
    if (is_mirrored() && all_reduce(comm_, failure_of(check_all).has_value(), Op::max)) {
      locate([&](Offset k) { check_diagonal(triplets_[k]); });
    }
  }

  /// Either triangle will do, and so will a mix. But an entry given with its mirror would count twice.
  void refuse_both_triangles(const Partition& nodes, int block_size) {
    const auto is_upper = [](const Triplet<T>& entry) { return entry.row < entry.column; };
    const auto is_lower = [](const Triplet<T>& entry) { return entry.row > entry.column; };
    if (!all_reduce(comm_, std::ranges::any_of(triplets_, is_upper), Op::max) ||
        !all_reduce(comm_, std::ranges::any_of(triplets_, is_lower), Op::max)) {
      return;
    }
    using Place = std::array<GlobalId, 2>;
    const auto meeting_node = [&](const Triplet<T>& entry) { return std::min(entry.row, entry.column) / block_size; };
    const Route route(
        comm_, nodes.find_owners(Buffer<GlobalId>(std::from_range, triplets_ | std::views::transform(meeting_node))));
    const Buffer<Place> places = route.send([&](Offset k) { return Place{triplets_[k].row, triplets_[k].column}; });
    Buffer<Place> sorted = places;
    std::ranges::sort(sorted);
    const auto has_mirror = [&](Place at) -> char {
      return at[0] < at[1] && std::ranges::binary_search(sorted, Place{at[1], at[0]});
    };
    const Buffer<char> doubled = route.reply(Buffer<char>(std::from_range, places | std::views::transform(has_mirror)));
    locate([&](Offset k) {
      if (doubled[k] != 0) {
        throw LocalError("entry ({}, {}) is given with its mirror; keep one triangle, or call the matrix general",
                         triplets_[k].row + 1, triplets_[k].column + 1);
      }
    });
  }

  void mirror() {
    for (std::size_t k = 0, given = triplets_.size(); k < given; ++k) {
      if (const auto [row, column, value] = triplets_[k]; row != column) {
        const T mirrored = header_.symmetry == Symmetry::skew_symmetric ? -value
                           : header_.symmetry == Symmetry::hermitian    ? conjugate(value)
                                                                        : value;
        triplets_.push_back({.row = column, .column = row, .value = mirrored});
      }
    }
  }

  Communicator comm_;
  TextFile file_;
  MatrixMarketHeader header_;
  Buffer<Triplet<T>> triplets_;
};

}  // namespace

template <Scalar T>
PartitionedSparseMatrix<T> read_matrix_market(const Communicator& comm, const std::filesystem::path& path,
                                              int block_size) {
  const Phase phase("read");
  return MarketReader<T>(comm, path).read(block_size, false);
}

template <Scalar T>
PartitionedSparseMatrix<T> detail::read_market_column(const Communicator& comm, const std::filesystem::path& path) {
  return MarketReader<T>(comm, path).read(1, true);
}

#define PARTITA_INSTANTIATE(T)                                                                                         \
  template PartitionedSparseMatrix<T> read_matrix_market(const Communicator&, const std::filesystem::path&, int);      \
  template PartitionedSparseMatrix<T> detail::read_market_column(const Communicator&, const std::filesystem::path&);
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
