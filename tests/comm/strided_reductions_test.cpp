#include "support/testing.hpp"

#include <partita/comm/strided_reductions.hpp>

#if __has_include(<mdspan>)
#include <mdspan>
#endif

namespace partita::test {
namespace {

/// Every third of 300 values goes into every second of 200.
class StridedReduction : public testing::Test {
protected:
  StridedReduction() { std::ranges::iota(input, 1000 * rank()); }

  auto eigen_input() { return Eigen::Map<Eigen::VectorXd, 0, Eigen::InnerStride<3>>(input.data(), 100); }
  auto eigen_output() { return Eigen::Map<Eigen::VectorXd, 0, Eigen::InnerStride<2>>(output.data(), 100); }

  void expect_sum_over(int count) const {
    for (int k = 0; k < 200; ++k) {
      EXPECT_EQ(output[k], k % 2 == 1 || count == 0 ? -1 : count * (1.5 * k + 500.0 * (count - 1))) << k;
    }
  }

  std::vector<double> input = std::vector<double>(300);
  std::vector<double> output = std::vector<double>(200, -1);
};

TEST_F(StridedReduction, AllReduceOfEigenMapsFreesTheInputAtOnceAndTheScratchAtCompletion) {
  begin_all_reduce(world(), input, std::vector(input), Op::sum).wait();  // Makes what is made only once.
  const long before = heap_bytes();
  Pending pending = begin_all_reduce(world(), eigen_input(), eigen_output(), Op::sum);
  std::ranges::fill(input, nan);
  EXPECT_GT(heap_bytes(), before);
  pending.wait();
  EXPECT_EQ(heap_bytes(), before);
  expect_sum_over(ranks());
}

TEST_F(StridedReduction, ScanOfKokkosViewsInDeviceMemory) {
  const Array<double> from("input", input);
  const Array<double> to("output", output);
  using StridedView = Kokkos::View<double*, Kokkos::LayoutStride, DeviceSpace, Kokkos::MemoryUnmanaged>;
  begin_scan(world(), StridedView(from.data(), Kokkos::LayoutStride(100, 3)),
             StridedView(to.data(), Kokkos::LayoutStride(100, 2)), Op::sum)
      .wait();
  output.assign_range(to.on_host());
  expect_sum_over(rank() + 1);
}

TEST_F(StridedReduction, ReduceInSmallChunksWritesTheRootAloneAndCompletesInTheDestructor) {
  {
    const Pending pending = begin_reduce(Communicator(MPI_COMM_WORLD, {.chunk_bytes = 56}), eigen_input(),
                                         eigen_output(), Op::sum, ranks() - 1);
  }
  expect_sum_over(rank() == ranks() - 1 ? ranks() : 0);
}

#ifdef __cpp_lib_mdspan
TEST_F(StridedReduction, TakesMdspans) {
  const auto every = [](double* data, int stride) {
    return std::mdspan(data, std::layout_stride::mapping(std::dextents<int, 1>(100), std::array{stride}));
  };
  begin_all_reduce(world(), every(input.data(), 3), every(output.data(), 2), Op::sum).wait();
  expect_sum_over(ranks());
}
#endif

TEST_F(StridedReduction, MatchesMatricesByPositionAndIsAwaitedInAnyOrder) {
  const Eigen::Matrix<Complex, 2, 3, Eigen::ColMajor> by_columns{{1, 2, 3}, {4, 5, Complex(6, 7)}};
  Eigen::Matrix<Complex, 2, 3, Eigen::RowMajor> by_rows;
  std::array<float, 2> maxima{};
  Pending first = begin_all_reduce(world(), by_columns, by_rows, Op::sum);
  Pending second = begin_all_reduce(world(), std::array{static_cast<float>(rank()), rank() == 0 ? std::nanf("") : 0},
                                    maxima, Op::max);
  (rank() % 2 == 0 ? first : second).wait();
  (rank() % 2 == 0 ? second : first).wait();
  EXPECT_TRUE(by_rows == by_columns * ranks());
  EXPECT_EQ(maxima[0], ranks() - 1);
  EXPECT_TRUE(std::isnan(maxima[1]));
}

TEST_F(StridedReduction, DeliversNothingWhenAnExceptionUnwindsIt) {
  EXPECT_EQ(message_of([&] {
              const Pending pending = begin_all_reduce(world(), eigen_input(), eigen_output(), Op::sum);
              throw Error("stop");
            }),
            "stop");
  world().barrier();
  expect_sum_over(0);
}

}  // namespace
}  // namespace partita::test
