#include "support/testing.hpp"

#include <partita/distance/metrics.hpp>
#include <partita/distance/named_metric.hpp>

#include <fstream>
#include <map>
#include <regex>

// The results of Distances.jl in 4096-bit arithmetic, for every metric on random and edge-case vectors.

namespace partita::test {
namespace {

struct Row {
  std::string metric;
  std::string parameter;
  std::string x;
  std::string y;
  std::string weight;
  std::string in_double;
  std::string exact;

  std::string text() const { return compose("{} {} {} {} {}", metric, parameter, x, y, weight); }
};

/// Rows that match `pattern` may be off by `bound` in absolute terms or, without a bound, must be NaN.
struct Exception {
  std::regex pattern;
  std::optional<double> bound;
};

const std::array exceptions{
    // A NaN always propagates here, also one from `inf - inf`. Distances.jl passes over some.
    Exception{.pattern = std::regex(R"((?!\w*Hamming).* nan.*|SpanNormDist - inf7 inf7 -)"), .bound = {}},
    // On (nearly) proportional vectors these cancel terms of size one: a few roundings of that.
    Exception{.pattern = std::regex(R"((Bhatt|Hell|Renyi|Cosine|Corr)\w* \S+ (near|ulp|offset|pos1_|pos\w* scaled).*)"),
              .bound = 2e-15},
    // The midpoint of vectors one or two roundings apart is itself rounded.
    Exception{.pattern = std::regex("JSDivergence - ulp.*"), .bound = 1e-31},
    // One rounding of the user's F(x), which is near 50, and on data near 1e9 is 2.6e20 or 5e12.
    Exception{.pattern = std::regex(R"(Bregman \w+ (near|ulp).*)"), .bound = 1e-14},
    Exception{.pattern = std::regex("Bregman sumsq offset.*"), .bound = 3e4},
    Exception{.pattern = std::regex("Bregman xlogx offset.*"), .bound = 1e-3},
    // Near 1e200, one rounding of `x - y` is many periods.
    Exception{.pattern = std::regex("PeriodicEuclidean - huge.*"), .bound = 1},
};

using Vectors = std::map<std::string, std::vector<double>>;

Vectors read_vectors(const std::filesystem::path& path) {
  Vectors vectors;
  std::ifstream file(path);
  std::size_t length = 0;
  for (std::string name; file >> name >> length;) {
    std::vector<double>& values = vectors[name];
    for (std::string word; values.size() < length && file >> word;) {
      values.push_back(std::strtod(word.c_str(), nullptr));
    }
  }
  return vectors;
}

template <Scalar T> PartitionedVector<T> distributed(const std::vector<double>& numbers, const Communicator& comm) {
  const std::span values(reinterpret_cast<const T*>(numbers.data()), numbers.size() * sizeof(double) / sizeof(T));
  return vector_of<T>({std::from_range, values}, comm);
}

/// `numbers` holds the diagonal, and then the entries beside it.
template <Scalar T>
PartitionedSparseMatrix<T> tridiagonal(const std::vector<double>& numbers, const Communicator& comm) {
  const GlobalId n = (std::ssize(numbers) + 1) / 2;
  std::vector<Triplet<T>> all;
  for (GlobalId i = 0; i < n; ++i) {
    all.push_back({i, i, numbers[i]});
    if (i > 0) {
      all.insert(all.end(), {{i, i - 1, numbers[n + i - 1]}, {i - 1, i, numbers[n + i - 1]}});
    }
  }
  const Partition partition = Partition::uniform(comm, n);
  return matrix_of(partition, partition, all);
}

double bregman(std::string_view function, const Vector& x, const Vector& y) {
  if (function == "sumsq") {
    return distance(SeparableBregman{[](auto t) { return t * t; }, [](auto t) { return t + t; }}, x, y);
  }
  const auto entropy = [](auto t) { return where(t == 0, t, t * log(t)); };
  return distance(SeparableBregman{entropy, [](auto t) { return log(t) + 1; }}, x, y);
}

template <Scalar T> double evaluate(const Row& row, const Vectors& vectors, const Communicator& comm) {
  const auto x = distributed<T>(vectors.at(row.x), comm);
  const auto y = distributed<T>(vectors.at(row.y), comm);
  if constexpr (!is_complex<T>) {
    if (row.metric == "Bregman") {
      return bregman(row.parameter, x, y);
    }
  }
  const NamedMetric metric(row.parameter == "-" ? row.metric : row.metric + ":" + row.parameter);
  std::optional<Vector> weights;
  std::optional<PartitionedSparseMatrix<T>> matrix;
  Batch batch(comm);
  const Deferred<double> result = metric.add_to(
      batch,
      {.x = &x,
       .y = &y,
       .weights = metric.takes_weights() ? &weights.emplace(vector_of(vectors.at(row.weight), comm)) : nullptr,
       .matrix = metric.takes_matrix() ? &matrix.emplace(tridiagonal<T>(vectors.at(row.weight), comm)) : nullptr});
  batch.run();
  return result.get();
}

bool is_right(const Row& row, double result) {
  const double exact = row.exact == "error" ? nan : std::strtod(row.exact.c_str(), nullptr);
  const auto* const exception = std::ranges::find_if(
      exceptions, [&](const Exception& known) { return std::regex_match(row.text(), known.pattern); });
  if (std::isnan(exact) || (exception != exceptions.end() && !exception->bound)) {
    return std::isnan(result);
  }
  const double slack = exception == exceptions.end() ? 0 : exception->bound.value_or(0);
  return result == exact || (std::isfinite(exact) && std::abs(result - exact) <= 1e-12 * std::abs(exact) + slack);
}

TEST_F(RealData, EveryMetricMatchesDistancesJlInExactArithmetic) {
  const Vectors vectors = read_vectors(data / "distances/vectors.txt");
  std::ifstream file(data / "distances/expected.txt");
  int count = 0;
  for (Row row; file >> row.metric >> row.parameter >> row.x >> row.y >> row.weight >> row.in_double >> row.exact;
       ++count) {
    for (const Communicator& comm : {world(), reproducible_world()}) {
      try {
        const double result =
            row.x.starts_with("cplx") ? evaluate<Complex>(row, vectors, comm) : evaluate<double>(row, vectors, comm);
        EXPECT_TRUE(is_right(row, result)) << compose("{} gives {}, not {}", row.text(), result, row.exact);
      } catch (const Error& error) {
        EXPECT_EQ(row.exact, "error") << row.text() << ": " << error.what();
      }
    }
  }
  EXPECT_TRUE(count > 0 && file.eof());
}

}  // namespace
}  // namespace partita::test
