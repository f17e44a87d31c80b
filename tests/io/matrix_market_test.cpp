#include "support/testing.hpp"

#include <partita/io/matrix_market.hpp>
#include <partita/io/vector_file.hpp>

namespace partita::test {
namespace {

class MatrixMarket : public testing::Test {
protected:
  template <Scalar T = double> Eigen::MatrixX<T> read(std::string_view text, const std::string& name = "a.mtx") const {
    return dense(read_matrix_market<T>(world(), folder.write(name, text)));
  }
  std::string failure(std::string_view body, std::string_view kind = "coordinate real general") const {
    return message_of([&] { return read(compose("%%MatrixMarket matrix {}\n{}", kind, body)); });
  }

  ScratchFolder folder;
};

TEST_F(MatrixMarket, FilesAsPeopleSaveThemReadAsCleanOnes) {
  const Eigen::MatrixXd expected{{4, -1.5, 0}, {-1.5, 0, 2e-3}, {0, 2e-3, 7}};
  for (const std::string_view text : {
           "%%MatrixMarket matrix coordinate real symmetric\n3 3 4\n1 1 4\n2 1 -1.5\n3 2 2e-3\n3 3 7\n",
           "\xEF\xBB\xBF%%matrixmarket MATRIX Coordinate REAL Symmetric\r\n3 3 4\r\n1 1 4\r\n2 1 -1.5\r\n3 2 2e-3\r\n3 "
           "3 7",
           "%%MatrixMarket matrix coordinate real symmetric\n%\n\n 3\t3\t4\n\n+1\t1 +4.\n% why\n1 2 -.15D+01\n2 3 "
           "2.0d-3 \n3 3 7\n\n%\n",
           "%%MatrixMarket matrix coordinate real symmetric\n3 3 5\n3 3 3\n1 2 -1.5\n3 2 2e-3\n1 1 4\n3 3 4\n",
           "%%MatrixMarket matrix array real symmetric\n3 3\n4\n-1.5\n0\n0\n2e-3\n7\n",
           "%%MatrixMarket matrix array real general\n3 3\n4\n-1.5\n0\n-1.5\n0\n2e-3\n0\n2e-3\n7\n",
       }) {
    EXPECT_EQ(read(text), expected) << text;
    EXPECT_EQ(read(text, "a.mtx.gz"), expected) << text;
  }
}

TEST_F(MatrixMarket, EveryFieldAndSymmetryIsExpanded) {
  EXPECT_EQ(read("%%MatrixMarket matrix coordinate pattern general\n2 3 2\n1 3\n2 1\n"),
            (Eigen::MatrixXd{{0, 0, 1}, {1, 0, 0}}));
  EXPECT_EQ(read<float>("%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 5\n"),
            (Eigen::MatrixXf{{0, -5}, {5, 0}}));
  EXPECT_EQ(read("%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n"),
            (Eigen::MatrixXd{{0, -1, -2}, {1, 0, -3}, {2, 3, 0}}));
  EXPECT_EQ(read<Complex>("%%MatrixMarket matrix coordinate complex hermitian\n2 2 2\n1 1 3 0\n2 1 1 2\n"),
            (Eigen::MatrixXcd{{{3, 0}, {1, -2}}, {{1, 2}, {0, 0}}}));
  EXPECT_EQ(read("%%MatrixMarket matrix coordinate real general\n0 0 0\n").size(), 0);
}

TEST_F(MatrixMarket, ALongFileIsSharedOutWithoutLosingALine) {
  constexpr int size = 300;
  std::string text = compose("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", size, size * size);
  const Eigen::MatrixXd expected =
      Eigen::MatrixXd::NullaryExpr(size, size, [](auto i, auto j) { return noise_of(i, j); });
  for (int k = 0; k < size * size; ++k) {
    text += compose("{} {} {}\n", k % size + 1, k / size + 1, expected(k));
  }
  EXPECT_TRUE(read(text) == expected);
  EXPECT_TRUE(read(text, "a.gz") == expected);
  text.replace(text.find("\n7 200 "), 2, "\n?");
  EXPECT_THAT(message_of([&] { return read(text); }), HasSubstr(compose("a.mtx:{}: row \"?\"", 2 + 199 * size + 7)));
}

TEST_F(MatrixMarket, ABadFileGivesItsLineAndCauseOnEveryRank) {
  EXPECT_THAT(failure("2 2 2\n1 1 1.000000\n"), HasSubstr("a.mtx:3: the file ends after 1 of the 2 entries"));
  EXPECT_THAT(failure("2 2 1\n1 1 1\n\n2 2 1\n"), HasSubstr("a.mtx:5: too many entries"));
  EXPECT_THAT(failure("2 2 2\n1 1 1\n2 0 1\n"),
              HasSubstr("a.mtx:4: column 0 is out of range; Matrix Market indices start at 1"));
  EXPECT_THAT(failure("2 2 2\n3 1 1\n2 0 1\n"), HasSubstr("a.mtx:3: row 3 is out of range"));
  EXPECT_THAT(failure("2 2 1\n1 1 1,5\n"), HasSubstr("a.mtx:3: value \"1,5\" is not a number"));
  EXPECT_THAT(failure("2 2 1\n1 1 1e999\n"), HasSubstr("a.mtx:3: \"1e999\" is out of the range"));
  EXPECT_THAT(failure("2 2 1\n1 1 1 2\n"), HasSubstr("a.mtx:3: unexpected \"2\""));
  EXPECT_THAT(failure("2 2 2\n2 1 1\n1 2 1\n", "coordinate real symmetric"),
              HasSubstr("a.mtx:4: entry (1, 2) is given with its mirror"));
  EXPECT_THAT(failure("2 2 0\n", "coordinate real diagonal"), HasSubstr("a.mtx:1: the banner's symmetry"));
  EXPECT_THAT(failure("1 1 1\n1 1 1 1\n", "coordinate complex general"), HasSubstr("cannot be read as real"));
  EXPECT_THAT(failure("", "array real general\r1 1\r5\r"), HasSubstr("a.mtx:1: lines end in a lone carriage return"));
  EXPECT_THAT(message_of([&] { return read("%%MatrixMarket\u00a0matrix array real general\n"); }),
              HasSubstr("a.mtx:1: the banner's first word"));
  EXPECT_THAT(message_of([&] { return read(""); }), HasSubstr("ends before its Matrix Market banner"));
  EXPECT_THAT(message_of([&] { return read_matrix_market<double>(world(), folder.path() / "none"); }),
              HasSubstr("none: cannot open"));
}

TEST_F(MatrixMarket, PromisesPastTheFileOrTheMemoryAreRefusedAtOnce) {
  EXPECT_THAT(failure("9 9 99999999999\n1 1 1\n"), HasSubstr("a.mtx:2: the size line promises 99999999999 entries"));
  EXPECT_THAT(failure("99999999999999 1 1\n1 1 1\n"), HasSubstr("more than"));
  EXPECT_THAT(failure(compose("1 1 1\n1 1 {}\n", std::string(3'000'000, '1'))), HasSubstr("the line is longer than"));
}

TEST_F(MatrixMarket, AWrittenVectorReadsBackExactlyInGlobalOrder) {
  const auto x = random_vector<Complex>(random_partition(world(), 50, 1), 1);
  const auto path = folder.write("x.mtx", "an earlier file");
  write_matrix_market(path, x);
  EXPECT_EQ(all_values(VectorFile(world(), path).read<Complex>()), all_values(x));
  EXPECT_THAT(message_of([&] { write_matrix_market(folder.path() / "none/x.mtx", x); }),
              HasSubstr("cannot write the file"));
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder.path())), 1);
}

TEST_F(RealData, MatricesHaveTheirPublishedSizesNormsAndProducts) {
  for (const auto& row : rows_of(data / "matrices/expected.tsv")) {
    const std::string& name = row[0];
    const std::array sizes{std::stol(row[1]), std::stol(row[2]), std::stol(row[3])};
    const double frobenius = std::stod(row[6]);
    const double product = std::stod(row[7]);
    const auto check = [&]<Scalar T>(const PartitionedSparseMatrix<T>& a) {
      EXPECT_THAT(sizes, ElementsAre(a.rows().global_size(), a.columns().global_size(), a.entry_count())) << name;
      EXPECT_NEAR(a.frobenius_norm(), frobenius, 1e-12 * frobenius) << name;
      PartitionedVector<T> y(a.rows());
      a.apply({a.columns(), KOKKOS_LAMBDA(GlobalId i) { return static_cast<double>(1 + i % 7);
    }
  }, y);
  EXPECT_NEAR(norm(y), product, 1e-12 * product) << name;
};
const auto path = data / "matrices" / name;
check(read_matrix_market<Complex>(world(), path));
if (read_matrix_market_header(world(), path).field != MatrixMarketHeader::Field::complex) {
  check(read_matrix_market<double>(world(), path));
}
}

}

}  // namespace
}  // namespace partita::test
