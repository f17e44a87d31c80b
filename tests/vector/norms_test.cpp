#include "support/testing.hpp"

#include <partita/vector/batch.hpp>
#include <partita/vector/map_reduce.hpp>

namespace partita::test {
namespace {

class Norms : public testing::TestWithParam<bool> {
protected:
  const Communicator& comm = GetParam() ? reproducible_world() : world();
};
INSTANTIATE_TEST_SUITE_P(Reproducible, Norms, testing::Bool());

TEST_P(Norms, EmptyRanksAreOrdinary) {
  const GlobalId count = ranks() == 1 ? 3 : rank() == 0 ? 0 : even_share(3, ranks() - 1, rank() - 1).size();
  const Vector x = vector_of(Partition::from_count(comm, count), {-3, -1, -2});
  EXPECT_EQ(norm(x, 1), 6);
  EXPECT_DOUBLE_EQ(norm(x), std::sqrt(14));
  EXPECT_EQ(norm_inf(x), 3);
  EXPECT_EQ(max(x), -1);
  EXPECT_EQ(argmin(x), (Extremum{-3, 0}));

  const Vector empty(Partition::uniform(comm, 0));
  EXPECT_THAT((std::array{norm(empty), norm(empty, 9), norm_inf(empty), sum(empty)}), testing::Each(0));
  EXPECT_EQ(argmax(empty), (Extremum{-inf, absent}));
}

TEST_P(Norms, OneNanOnAnyRankReachesAll) {
  for (GlobalId place = 3; place < 70 * ranks(); place += 33) {
    const Vector x(Partition::from_count(comm, 70), KOKKOS_LAMBDA(GlobalId id) { return id == place ? nan : 1.0; });
    EXPECT_THAT(
        (std::array{norm(x), norm(x, 1), norm(x, 2.5), norm(x, 9), norm_inf(x), sum(x), min(x), max(x), dot(x, x)}),
        testing::Each(testing::IsNan()));
    EXPECT_EQ(argmax(x).id, place);
  }
}

TEST_P(Norms, NeitherOverflowNorUnderflowOnTheWay) {
  for (const double unit : {1e200, 1e-200, 3e307, 0x1p-1070}) {
    const Vector x = vector_of({3 * unit, -4 * unit}, comm);
    EXPECT_DOUBLE_EQ(norm(x), 5 * unit);
    EXPECT_DOUBLE_EQ(norm(x, 3), std::cbrt(91) * unit);
    EXPECT_DOUBLE_EQ(norm(x, 1000), 4 * unit);
    EXPECT_DOUBLE_EQ(norm_inf(vector_of<Complex>({{3 * unit, 4 * unit}}, comm)), 5 * unit);
  }
  EXPECT_EQ(sum(vector_of({1e308, 1e308, -1e308}, comm)), 1e308);
  EXPECT_FLOAT_EQ(norm(vector_of<float>({3e37F, 4e37F}, comm)), 5e37F);
  EXPECT_DOUBLE_EQ(
      norm(Vector(Partition::uniform(comm, 40'000), KOKKOS_LAMBDA(GlobalId) { return 0x1p-700; })), 200 * 0x1p-700);
}

TEST_P(Norms, SinglePrecisionIsSummedInDouble) {
  const PartitionedVector<float> x(
      Partition::uniform(comm, 1001), KOKKOS_LAMBDA(GlobalId id) { return id == 0 ? 0x1p30F : 1.0F; });
  EXPECT_EQ(sum(x), 0x1p30 + 1000);
}

template <Scalar T> void expect_serial_results(const Partition& partition) {
  const auto x = random_vector<T>(partition, 1);
  const auto y = random_vector<T>(partition, 2);
  std::complex<Wide> total;
  std::complex<Wide> product;
  for (const auto [a, b] : std::views::zip(all_values(x), all_values(y))) {
    total += std::complex<Wide>(a);
    product += std::conj(std::complex<Wide>(a)) * std::complex<Wide>(b);
  }
  EXPECT_LT(std::abs(std::complex<Wide>(sum(x)) - total), 1e-12);
  EXPECT_LT(std::abs(std::complex<Wide>(dot(x, y)) - product), 1e-12);
  for (const double p : {0.5, 1.0, 2.0, 2.7, 11.0}) {
    Wide powers = 0;
    for (const T a : all_values(x)) {
      powers += std::pow(std::abs(std::complex<Wide>(a)), Wide{p});
    }
    EXPECT_NEAR(norm(x, p) / std::pow(powers, 1 / Wide{p}), 1, 1e-14) << "p = " << p;
  }
}

TEST_P(Norms, RandomDataOnRandomPartitionsMatchesASerialLongDouble) {
  for (const GlobalId size : {1, 37, 1000, 40'001}) {
    const Partition partition = random_partition(comm, size, static_cast<int>(size));
    expect_serial_results<float>(partition);
    expect_serial_results<double>(partition);
    expect_serial_results<std::complex<float>>(partition);
    expect_serial_results<Complex>(partition);
  }
}

TEST_P(Norms, WeightedFormsAndComponents) {
  const Vector x = vector_of(random_partition(comm, 3, 1).with_block_size(2), {1, 10, -2, 20, 2, 20});
  const Vector w = vector_of(x.partition().nodes(), {4, 0, 3});
  EXPECT_EQ(norm(x.component(0)), 3);
  EXPECT_EQ(dot(x.component(0), x.component(1)), 10);
  EXPECT_EQ(argmax(x.component(1)), (Extremum{20, 1}));
  EXPECT_EQ(argmax(x), (Extremum{20, 3}));
  EXPECT_EQ(measure(Weighted(Norm2{}, w), x.component(0)), 4);
  EXPECT_EQ(measure(Weighted(Norm1{}, w), x.component(1)), 100);
  EXPECT_DOUBLE_EQ(measure(Weighted(NormP(5), w), x.component(0)), std::pow(100, 0.2));
  EXPECT_THAT(message_of([&] { return x.component(2); }), HasSubstr("no component 2"));
  EXPECT_THAT(message_of([&] { return norm(x, 0); }), HasSubstr("must be positive"));
}

TEST_P(Norms, UsersFunctionsAreMappedAndReduced) {
  const Vector x = vector_of({1, -2, 0, 4}, comm);
  const auto z = vector_of<Complex>({{0, 1}, 2, 3, 4}, comm);
  EXPECT_EQ(map_reduce(Sum{}, KOKKOS_LAMBDA(double a, Complex b) { return a * b; }, x, z), Complex(12, 1));
  EXPECT_EQ(map_reduce(Min{}, KOKKOS_LAMBDA(double a, double b) { return a + b; }, x, x), -4);
  EXPECT_EQ(count(x), 3);
  EXPECT_TRUE(any(x, KOKKOS_LAMBDA(double a) { return a < 0; }));
  EXPECT_FALSE(any(x, KOKKOS_LAMBDA(double a) { return a > 4; }));
  EXPECT_FALSE(all(x));
  EXPECT_TRUE(all(z));
}

TEST_P(Norms, TheCallersOwnArraysAreMeasuredInPlace) {
  const std::vector<double> values{1, 9, 2, 9, 2 + static_cast<double>(rank() == ranks() - 1), 9};
  const Eigen::Map<const Eigen::VectorXd, 0, Eigen::InnerStride<2>> every_other(values.data(), 3);
  EXPECT_EQ(own_entries(comm, values).data, values.data());
  EXPECT_EQ(sum(own_entries(comm, every_other)), 5 * ranks() + 1);
  EXPECT_EQ(argmax(own_entries(comm, every_other)), (Extremum{3, 3 * ranks() - 1}));
  const auto shorter = std::span(values).first(rank() == ranks() - 1 ? 4 : 6);
  EXPECT_EQ(message_of([&] { return dot(own_entries(comm, values), own_entries(comm, shorter)); }),
            compose("rank {}: arrays of 6 and 4 entries cannot be measured together", ranks() - 1));
}

TEST_P(Norms, DifferentOwnIdsAreAnErrorThatNamesBoth) {
  const Vector x(Partition::uniform(comm, 7));
  EXPECT_THAT(message_of([&] { return dot(x, Vector(Partition::uniform(comm, 9))); }),
              testing::ContainsRegex("with 7 ids.*with 9 ids"));
  EXPECT_THAT(message_of([&] { return dot(x, Vector(random_partition(comm, 7, 1))); }), HasSubstr("own ids differ"));
}

TEST_P(Norms, ABatchSharesOneMessagePerOpAndSendsNothingWhenAwaited) {
  Vector x = vector_of({3e200, -4e200}, comm);
  const Vector y = vector_of({1, 1}, comm);
  const Traffic before = traffic();
  Batch batch(comm);
  const std::array results{batch.add(Norm2{}, x), batch.add(Dot{}, x, y), batch.add(NormInf{}, x), batch.add(Min{}, y)};
  Pending pending = batch.begin();
  x.fill(0);
  EXPECT_EQ((traffic() - before).collectives, 2);
  EXPECT_THAT(message_of<LocalError>([&] { return results[0].get(); }), HasSubstr("before its batch completed"));
  pending.wait();
  EXPECT_EQ((traffic() - before).collectives, 2);
  for (const auto [result, expected] : std::views::zip(results, std::array{5e200, -1e200, 4e200, 1.0})) {
    EXPECT_DOUBLE_EQ(result.get(), expected);
  }
  EXPECT_THAT(message_of([&] { return batch.add(Sum{}, x); }), HasSubstr("has been sent"));
}

TEST(ReproducibleNorms, CancellingSumsAreExactOnEveryPartition) {
  for (int seed = 0; seed < 20; ++seed) {
    EXPECT_EQ(sum(vector_of(random_partition(reproducible_world(), 4, seed), {1e16, 1, -1e16, 1})), 2);
  }
}

TEST(ReproducibleNorms, GiveTheBitsOfOneRankOnAnyPartition) {
  for (const int spread : {0, 60, 1400}) {
    const auto results = [&](const Partition& partition) {
      const auto values = [&](int seed) {
        return PartitionedVector<Complex>(
            partition, KOKKOS_LAMBDA(GlobalId id) {
              return id % 50 == 0 ? 0
                                  : random_value<Complex>(seed, id) *
                                        std::ldexp(1.0, static_cast<int>(spread * (noise_of(id) - 0.7)));
            });
      };
      const auto x = values(1);
      return std::array<Complex, 6>{sum(x), dot(x, values(2)), norm(x), norm(x, 1.5), norm(x, 7), norm_inf(x)};
    };
    EXPECT_EQ(results(random_partition(reproducible_world(), 40'000, spread)),
              results(Partition::uniform(reproducible_self(), 40'000)));
  }
}

TEST(MapReduce, ANormOfAnyPowerOrSizeIsOfTheFunctionsValues) {
  const Vector x = vector_of({3, 4});
  const auto doubled = KOKKOS_LAMBDA(double value) { return 2 * value; };
  EXPECT_DOUBLE_EQ(map_reduce(NormP(3), doubled, x), 2 * std::cbrt(91));
  EXPECT_DOUBLE_EQ(map_reduce(NormP(inf), doubled, x), 8);
  EXPECT_DOUBLE_EQ(map_reduce(Norm2{}, KOKKOS_LAMBDA(double value) { return 1e200 * value; }, x), 5e200);
}

TEST(Weights, ATinyComplexEntryCountsUnderAHugeOneAndAfterAssignment) {
  Vector w = vector_of({0, 0});
  const Weighted weighted(Norm1{}, w);
  const Vector other = vector_of({1, 1e200});
  w = other;
  EXPECT_DOUBLE_EQ(measure(weighted, vector_of<Complex>({1, {0, 1e-200}})), 2);
}

}  // namespace
}  // namespace partita::test
