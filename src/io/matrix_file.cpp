#include <partita/io/matrix_file.hpp>

#include "petsc_object.hpp"

#include <partita/io/matrix_market.hpp>

namespace partita {

using detail::PetscObject;

MatrixFile::MatrixFile(Communicator comm, std::filesystem::path path) : comm_(std::move(comm)), path_(std::move(path)) {
  const auto object = PetscObject::find(BinaryFile(comm_, path_), PetscObject::matrix);
  is_complex_ = object ? object->is_complex()
                       : read_matrix_market_header(comm_, path_).field == MatrixMarketHeader::Field::complex;
}

template <Scalar T> PartitionedSparseMatrix<T> MatrixFile::read(int block_size) const {
  const BinaryFile file(comm_, path_);
  const auto object = PetscObject::find(file, PetscObject::matrix);
  return object ? object->read_matrix<T>(file, block_size) : read_matrix_market<T>(comm_, path_, block_size);
}

#define PARTITA_INSTANTIATE(T) template PartitionedSparseMatrix<T> MatrixFile::read(int) const;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
