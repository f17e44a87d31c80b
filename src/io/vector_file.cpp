#include <partita/io/vector_file.hpp>

#include "market_header.hpp"
#include "market_reader.hpp"
#include "petsc_object.hpp"
#include "words.hpp"

#include <partita/core/profile.hpp>
#include <partita/vector/transfers.hpp>

namespace partita {
namespace {

using detail::PetscObject;
using detail::Words;

struct TextHead {
  bool has_banner = false;
  std::optional<std::string> title;
};

/// A line that starts like a number is data, even if it is malformed. Skipping it would lose an entry.
bool is_title(std::string_view line) {
  const std::string_view word = Words(line).word();
  return !std::string_view("0123456789+-.").contains(word.front()) && !detail::parse_unusual_number(word);
}

/// Passes over blank lines, comments and one title.
TextHead read_text_head(TextFile& file) {
  TextHead head;
  file.read_head([&](std::string_view line) {
    head.has_banner = detail::is_market_banner(line);
    if (Words(line).at_end()) {
      return !head.has_banner;
    }
    if (line.contains('\0')) {
      throw LocalError("this is neither UTF-8 text nor a PETSc binary vector");
    }
    if (head.title || !is_title(line)) {
      return false;
    }
    head.title = line;
    return true;
  });
  return head;
}

template <Scalar T> PartitionedVector<T> read_text(const Communicator& comm, const std::filesystem::path& path) {
  TextFile file(comm, path);
  read_text_head(file);
  // Reading holds each value in several forms, and its place in the exchange that evens out the shares.
  const std::size_t most = memory_per_rank(comm) / (48 + 4 * sizeof(T));
  Buffer<T> values;
  file.read_body([&](std::string_view line) {
    if (Words words(line); !words.at_end()) {
      if (values.size() == most) {
        throw LocalError("rank {} has no memory for more than {} values; use more machines", comm.rank(), most);
      }
      values.push_back(words.real<Real<T>>("value"));
      words.require_end("the value; there must be one number a line");
    }
  });
  const PartitionedVector<T> as_read(Partition::from_count(comm, std::ssize(values)), values);
  return redistributed(as_read, Partition::uniform(comm, as_read.partition().global_size()));
}

template <Scalar T> PartitionedVector<T> read_market(const Communicator& comm, const std::filesystem::path& path) {
  const PartitionedSparseMatrix<T> column = detail::read_market_column<T>(comm, path);
  const Partition& partition = column.rows();
  Buffer<T> values(partition.own_size(), T{});
  for (const Triplet<T>& entry : column.own_triplets()) {
    values[partition.to_local(entry.row)] = entry.value;
  }
  return {partition, values};
}

}  // namespace

VectorFile::VectorFile(Communicator comm, std::filesystem::path path) : comm_(std::move(comm)), path_(std::move(path)) {
  if (const auto object = PetscObject::find(BinaryFile(comm_, path_), PetscObject::vector)) {
    format_ = Format::petsc_binary;
    is_complex_ = object->is_complex();
    return;
  }
  TextFile file(comm_, path_);
  TextHead head = read_text_head(file);
  title_ = std::move(head.title);
  if (head.has_banner) {
    const MatrixMarketHeader header = detail::read_market_header(file);
    if (header.rows != 1 && header.columns != 1) {
      throw Error("{}: a vector has one row or one column, but this is {} by {}", file.end_of_head(), header.rows,
                  header.columns);
    }
    format_ = Format::matrix_market;
    is_complex_ = header.field == MatrixMarketHeader::Field::complex;
  }
}

template <Scalar T> PartitionedVector<T> VectorFile::read() const {
  const Phase phase("read vector");
  if (format_ == Format::petsc_binary) {
    const BinaryFile file(comm_, path_);
    return PetscObject::find(file, PetscObject::vector).value().read_vector<T>(file);
  }
  return format_ == Format::matrix_market ? read_market<T>(comm_, path_) : read_text<T>(comm_, path_);
}

#define PARTITA_INSTANTIATE(T) template PartitionedVector<T> VectorFile::read() const;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
