#include "support/testing.hpp"

#include <partita/io/vector_file.hpp>

namespace partita::test {
namespace {

using namespace std::string_view_literals;

class VectorFiles : public testing::Test {
protected:
  VectorFile open(std::string_view contents) const { return {world(), folder.write("x", contents)}; }
  std::vector<double> read(std::string_view contents) const { return all_values(open(contents).read<double>()); }

  ScratchFolder folder;
};

TEST_F(VectorFiles, EveryFormatGivesTheSameVector) {
  for (const std::string_view contents : {
           "1.5\n0\n-2\n"sv,
           "\xEF\xBB\xBFpressure in Pa\r\n\r\n+1.5\r\n0\r\n\r\n-2D0"sv,
           "%%MatrixMarket matrix array real general\n3 1\n1.5\n0\n-2\n"sv,
           "%%MatrixMarket matrix coordinate real general\n1 3 2\n1 3 -2\n1 1 1.5\n"sv,
           "\0\x12\x7b\x4e\0\0\0\3\x3f\xf8\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0"sv,
       }) {
    EXPECT_THAT(read(contents), ElementsAre(1.5, 0, -2)) << contents;
  }
  EXPECT_THAT(read(""), ElementsAre());
}

TEST_F(VectorFiles, OnlyALineThatIsNoNumberIsATitle) {
  EXPECT_EQ(open("speed\n1\n").title(), "speed");
  EXPECT_THAT(read("inf\n1\n"), ElementsAre(inf, 1));
  EXPECT_THAT(message_of([&] { return read("1,5\n1\n"); }), HasSubstr("x:1: value \"1,5\" is not a number"));
  EXPECT_THAT(message_of([&] { return read("speed\n1\nfast\n"); }), HasSubstr("x:3: value \"fast\""));
}

TEST_F(VectorFiles, WhatIsNoVectorIsNamed) {
  EXPECT_THAT(message_of([&] { return read("1 2\n"); }), HasSubstr("one number a line"));
  EXPECT_THAT(message_of([&] { return read("%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n"); }),
              HasSubstr("2 by 2"));
  EXPECT_THAT(message_of([&] { return read("\0\x12\x7b\x4e\0\0\0\3\x3f\xf8"sv); }), HasSubstr("truncated"));
}

}  // namespace
}  // namespace partita::test
