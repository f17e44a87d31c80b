#include "support/testing.hpp"

#include <partita/io/matrix_file.hpp>
#include <partita/io/matrix_market.hpp>
#include <partita/io/petsc_binary.hpp>
#include <partita/io/vector_file.hpp>

namespace partita::test {
namespace {

using namespace std::string_literals;

template <class T> class RoundTripOf : public testing::Test {};
TYPED_TEST_SUITE(RoundTripOf, Scalars);

TYPED_TEST(RoundTripOf, EveryFormatKeepsEveryBit) {
  using T = TypeParam;
  const ScratchFolder folder;
  std::vector<Triplet<T>> all;
  for (GlobalId k = 0; k < 30; ++k) {
    all.push_back({k * k % 10, k % 7, random_value<T>(k)});
  }
  const auto a = matrix_of(random_partition(world(), 5, 1).with_block_size(2), random_partition(world(), 7, 2), all);
  const auto x = random_vector<T>(a.rows(), 3);
  const auto check = [&](const auto& write) {
    write(folder.path() / "a", a);
    write(folder.path() / "x", x);
    EXPECT_TRUE(dense(MatrixFile(world(), folder.path() / "a").read<T>()) == dense(a));
    EXPECT_EQ(all_values(VectorFile(world(), folder.path() / "x").read<T>()), all_values(x));
  };
  check([](const auto& path, const auto& object) { write_matrix_market(path, object); });
  for (const PetscIndices indices : {PetscIndices::bits32, PetscIndices::bits64}) {
    check([&](const auto& path, const auto& object) { write_petsc_binary(path, object, indices); });
  }
}

class PetscFiles : public testing::Test {
protected:
  Matrix read(std::string_view contents) const {
    return MatrixFile(world(), folder.write("a", contents)).read<double>();
  }

  ScratchFolder folder;
  std::string head = "\0\x12\x7b\x50\0\0\0\2\0\0\0\2\0\0\0\1"s;
  std::string lengths = "\0\0\0\0\0\0\0\1"s;
  std::string value = "\x3f\xf8\0\0\0\0\0\0"s;
  std::string matrix = head + lengths + "\0\0\0\0"s + value;
};

TEST_F(PetscFiles, AMatrixIsWrittenByteForByteAndMayComeWithItsRightSide) {
  EXPECT_TRUE(dense(read(matrix)) == (Eigen::Matrix2d{{0, 0}, {1.5, 0}}));
  write_petsc_binary(folder.path() / "copy", read(matrix + "\0\x12\x7b\x4e\0\0\0\1"s + value));
  EXPECT_EQ(contents_of(folder.path() / "copy"), matrix);
  EXPECT_THAT(all_values(VectorFile(world(), folder.path() / "a").read<double>()), ElementsAre(1.5));
}

TEST_F(PetscFiles, DamageIsNamed) {
  EXPECT_THAT(message_of([&] { return read(matrix.substr(0, matrix.size() - 1)); }), HasSubstr("truncated"));
  EXPECT_THAT(message_of([&] { return read(head + lengths + "\0\0\0\2"s + value); }), HasSubstr("row 1 has column 2"));
  EXPECT_THAT(message_of([&] { return read(head + "\0\0\0\1\0\0\0\1\0\0\0\0"s + value); }), HasSubstr("do not add up"));
  EXPECT_THAT(message_of([&] { return read(matrix + matrix); }), HasSubstr("more than one matrix"));
}

}  // namespace
}  // namespace partita::test
