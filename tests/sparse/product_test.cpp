#include "support/testing.hpp"

namespace partita::test {
namespace {

enum class Shape : std::uint8_t { banded, scattered, arrow, far_apart };

/// Patterns that reach each kind of slice. `far_apart` needs more than 16 bits for its columns.
template <Scalar T> std::vector<Triplet<T>> triplets_of(Shape shape, GlobalId size, bool hermitian) {
  std::vector<Triplet<T>> triplets;
  const auto add = [&](GlobalId row, GlobalId column) {
    const T value = random_value<T>(row, column);
    triplets.push_back({row, column, value});
    triplets.push_back({column, row, hermitian ? conjugate(value) : random_value<T>(column, row, 1)});
  };
  for (GlobalId i = 0; i < size; ++i) {
    if (i % 41 != 40) {
      triplets.push_back({i, i, random_value<Real<T>>(i)});
    }
    for (int k = 1; k <= (shape == Shape::scattered ? i % 9 : 3); ++k) {
      const GlobalId other = shape == Shape::banded || shape == Shape::arrow
                                 ? i - (k == 3 ? 37 : k)
                                 : static_cast<GlobalId>(noise_of(i, k) * static_cast<double>(i));
      if (other >= 0 && other < i && (i + k) % 23 != 0) {
        add(i, other);
      }
    }
    if (shape == Shape::arrow && i + 40 < size && i > 0) {
      add(size - 1, i);
      add(i + 40, 0);
    }
  }
  return triplets;
}

template <Scalar T> struct SerialProduct {
  SerialProduct(const std::vector<Triplet<T>>& triplets, T alpha, const std::vector<T>& x, T beta,
                const std::vector<T>& y) {
    for (const T value : y) {
      values.push_back(std::complex<Wide>(beta) * std::complex<Wide>(value));
    }
    for (const auto& [row, column, value] : triplets) {
      values[row] += std::complex<Wide>(alpha) * std::complex<Wide>(value) * std::complex<Wide>(x[column]);
    }
  }

  /// The largest error in roundings, against a sum of terms of size one.
  double error_of(const std::vector<T>& computed) const {
    Wide worst = 0;
    for (const auto [exact, value] : std::views::zip(values, computed)) {
      const Wide error = std::abs(std::complex<Wide>(value) - exact) / (1 + std::abs(exact));
      worst = error <= worst ? worst : std::isnan(error) ? inf : error;
    }
    return static_cast<double>(worst) / epsilon<T>;
  }

  std::vector<std::complex<Wide>> values;
};

template <Scalar T> void expect_serial_product(const Partition& partition, Shape shape, bool hermitian) {
  SCOPED_TRACE(
      compose("shape {}, hermitian {}, blocks of {}", std::to_underlying(shape), hermitian, partition.block_size()));
  const auto triplets = triplets_of<T>(shape, partition.global_size(), hermitian);
  auto a = matrix_of(partition, partition, triplets);
  a.prefer(Storage::triangle);
  const auto x = random_vector<T>(partition, 1);
  auto y = random_vector<T>(partition, 2);
  const SerialProduct<T> expected(triplets, random_value<T>(3), all_values(x), random_value<T>(4), all_values(y));
  a.apply(random_value<T>(3), x, random_value<T>(4), y);
  EXPECT_LT(expected.error_of(all_values(y)), 30);

  y.fill(static_cast<Real<T>>(nan));
  const double fused = a.apply_and_dot(x, y);
  EXPECT_LT(SerialProduct<T>(triplets, 1, all_values(x), 0, all_values(x)).error_of(all_values(y)), 30);
  EXPECT_NEAR(fused, std::real(dot(x, y)), 1e-11);
  if (partition.own_size() > 100 && !partition.comm().options().reproducible) {
    EXPECT_THAT(a.format(), HasSubstr(hermitian && !on_gpu ? "one triangle" : "general"));
  }
}

template <class T> class Product : public testing::Test {};
TYPED_TEST_SUITE(Product, Scalars);

TYPED_TEST(Product, MatchesASerialSumInEveryStorage) {
  for (const bool hermitian : {false, true}) {
    for (const Shape shape : {Shape::banded, Shape::scattered, Shape::arrow}) {
      for (const int block : {1, 2, 3, 4}) {
        expect_serial_product<TypeParam>(Partition::uniform(world(), 2004 / block).with_block_size(block), shape,
                                         hermitian);
      }
      expect_serial_product<TypeParam>(random_partition(world(), 333, 1), shape, hermitian);
      expect_serial_product<TypeParam>(random_partition(reproducible_world(), 333, 1).with_block_size(3), shape,
                                       hermitian);
    }
    if (ranks() <= 2) {
      expect_serial_product<TypeParam>(Partition::uniform(world(), 140'000), Shape::banded, hermitian);
      expect_serial_product<TypeParam>(Partition::uniform(world(), 140'000), Shape::far_apart, hermitian);
    }
  }
}

TYPED_TEST(Product, ANonFiniteEntryReachesOnlyTheRowsThatStoreItsColumn) {
  using T = TypeParam;
  for (const Communicator& comm : {world(), reproducible_world()}) {
    for (const auto [shape, hermitian] : std::views::cartesian_product(
             std::array{Shape::banded, Shape::scattered, Shape::arrow}, std::array{false, true})) {
      const Partition partition = Partition::uniform(comm, 700);
      auto triplets = triplets_of<T>(shape, 700, hermitian);
      triplets.insert(triplets.end(), {{500, 130, -T{}}, {130, 500, -T{}}});
      auto a = matrix_of(partition, partition, triplets);
      a.prefer(Storage::triangle);
      const auto is_poisoned = KOKKOS_LAMBDA(GlobalId id) { return id % 64 == 2; };
      const PartitionedVector<T> x(
          partition, KOKKOS_LAMBDA(GlobalId id) { return static_cast<Real<T>>(is_poisoned(id) ? inf : 1); });
      PartitionedVector<T> y(partition);
      a.apply(x, y);
      std::vector<bool> expected(700, true);
      for (const auto& entry : triplets) {
        expected[entry.row] = expected[entry.row] && !is_poisoned(entry.column);
      }
      const auto is_finite = [](T value) { return std::isfinite(std::abs(value)); };
      EXPECT_EQ(std::vector(std::from_range, all_values(y) | std::views::transform(is_finite)), expected);
    }
  }
}

TYPED_TEST(Product, ReproducibleModeGivesTheBitsOfOneRank) {
  using T = TypeParam;
  for (const Shape shape : {Shape::banded, Shape::scattered, Shape::arrow}) {
    auto triplets = triplets_of<T>(shape, 900, true);
    for (int k = 0; k < 300; ++k) {
      triplets.push_back({k % 7, k % 3, random_value<T>(k)});
    }
    const auto product_on = [&](const Partition& partition) {
      std::ranges::shuffle(triplets, std::mt19937(partition.comm().size()));
      auto y = random_vector<T>(partition, 2);
      matrix_of(partition, partition, triplets)
          .apply(random_value<T>(3), random_vector<T>(partition, 1), random_value<T>(4), y);
      return all_values(y);
    };
    const std::vector<T> expected = product_on(Partition::uniform(reproducible_self(), 900));
    EXPECT_EQ(product_on(Partition::uniform(reproducible_world(), 900)), expected);
    EXPECT_EQ(product_on(random_partition(reproducible_world(), 900, 1)), expected);
    EXPECT_EQ(product_on(random_partition(reproducible_world(), 300, 2).with_block_size(3)), expected);
  }
}

TEST(ChainProduct, TakesAVectorWithOtherGhostsAndLeavesItUntouched) {
  const Chain chain;
  Vector x = vector_of(chain.nodes, {0, 1, 4, 9, 16});
  x.consistent();
  const std::vector<double> before = x.local_values();
  Vector y(chain.nodes);
  chain.matrix.apply(x, y);
  EXPECT_THAT(all_values(y), ElementsAre(-1, -2, -2, -2, 7));
  EXPECT_EQ(x.local_values(), before);
  chain.matrix.apply(vector_of(chain.nodes, {inf, 1, 4, 9, 16}), y);
  EXPECT_THAT(all_values(y), ElementsAre(inf, -inf, -2, -2, 7));
  EXPECT_THAT(message_of([&] { chain.matrix.apply(x, x); }), HasSubstr("its own input"));
  EXPECT_THAT(message_of([&] { chain.matrix.apply(Vector(Partition::uniform(world(), 6)), y); }),
              HasSubstr("x, with 6 ids"));
}

TEST(TunedCopy, FollowsWritesAlsoWhenTheyBreakSymmetry) {
  const Partition partition = Partition::uniform(world(), 600);
  Matrix a = matrix_of(partition, partition, triplets_of<double>(Shape::banded, 600, true));
  a.prefer(Storage::triangle);
  const Vector x = random_vector<double>(partition, 1);
  Vector y(partition);
  for (const double roughness : {0.0, 0.0, 1.0, 1.0}) {
    a.write_values([&](View<double> values) {
      for_each_index("change", values.size(), KOKKOS_LAMBDA(Offset k) { values[k] *= 2 + roughness * noise_of(k); });
    });
    a.apply(x, y);
    const Eigen::VectorXd expected = dense(a) * Eigen::VectorXd::Map(all_values(x).data(), 600);
    EXPECT_THAT(all_values(y), near({expected.begin(), expected.end()}));
  }
}

TEST(TunedCopy, AFewVeryLongRowsDoNotBlowItUp) {
  constexpr GlobalId size = 50'000;
  std::vector<Triplet<double>> triplets;
  for (GlobalId i = 0; i < size; ++i) {
    triplets.insert(triplets.end(), {{i, i, 1}, {7, i, 2}, {700, i, 3}, {7000, i, 4}, {40'000, i, 5}});
  }
  const Partition partition = Partition::uniform(Communicator(MPI_COMM_SELF), size);
  const Matrix a(partition, partition, triplets);
  // Padding those rows to a slice's height would alone take 77 bytes an entry with eight lanes.
  EXPECT_LT(peak_bytes([&] { a.format(); }), 28 * std::ssize(triplets));
}

TEST(TunedCopy, RepeatedProductsAllocateNothing) {
  const Chain chain;
  const Vector x(chain.nodes);
  Vector y(chain.nodes);
  chain.matrix.apply(x, y);
  const long before = allocations();
  chain.matrix.apply(x, y);
  if (!checked_build && !on_gpu) {
    EXPECT_EQ(allocations(), before);
  }
}

}  // namespace
}  // namespace partita::test
