#include <partita/distance/named_metric.hpp>

#include <partita/distance/metrics.hpp>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace partita {
namespace {

using Complex = std::complex<double>;
template <class T> using Adder = Deferred<double> (*)(Batch&, const MetricOperands<T>&, double parameter);

struct Entry {
  std::string_view name;
  bool takes_parameter;
  bool takes_weights;
  bool takes_matrix;
  Adder<double> add_real;
  Adder<Complex> add_complex;
};

enum Needs : std::uint8_t { nothing = 0, parameter = 1, weights = 2, matrix = 4, real_data = 8 };

/// `Make` builds the metric from the operands and the parameter.
template <unsigned What, class Make> constexpr Entry entry(std::string_view name, Make /*make*/) {
  constexpr auto add = []<class T>(Batch& batch, const MetricOperands<T>& operands, double value) {
    return batch.add(Make{}(operands, value), *operands.x, *operands.y);
  };
  Entry result{.name = name,
               .takes_parameter = (What & parameter) != 0,
               .takes_weights = (What & weights) != 0,
               .takes_matrix = (What & matrix) != 0,
               .add_real = add,
               .add_complex = nullptr};
  if constexpr ((What & real_data) == 0) {
    result.add_complex = add;
  }
  return result;
}

template <class Metric, unsigned What = nothing> constexpr Entry plain(std::string_view name) {
  return entry<What>(name, [](const auto&, double) { return Metric{}; });
}

template <template <class> class Metric, unsigned What = nothing> constexpr Entry weighted(std::string_view name) {
  return entry<What | weights>(name, [](const auto& operands, double) { return Metric<double>(*operands.weights); });
}

constexpr std::array entries{
    plain<BhattacharyyaDist, real_data>("BhattacharyyaDist"),
    plain<BrayCurtis, real_data>("BrayCurtis"),
    plain<Chebyshev>("Chebyshev"),
    plain<ChiSqDist, real_data>("ChiSqDist"),
    plain<Cityblock>("Cityblock"),
    plain<CorrDist, real_data>("CorrDist"),
    plain<CosineDist, real_data>("CosineDist"),
    plain<Euclidean>("Euclidean"),
    plain<GenKLDivergence, real_data>("GenKLDivergence"),
    plain<Hamming>("Hamming"),
    plain<HellingerDist, real_data>("HellingerDist"),
    plain<Jaccard, real_data>("Jaccard"),
    plain<JSDivergence, real_data>("JSDivergence"),
    plain<KLDivergence, real_data>("KLDivergence"),
    entry<matrix>("Mahalanobis", [](const auto& operands, double) { return Mahalanobis(*operands.matrix); }),
    plain<MeanAbsDeviation>("MeanAbsDeviation"),
    plain<MeanSqDeviation>("MeanSqDeviation"),
    entry<parameter>("Minkowski", [](const auto&, double p) { return Minkowski(p); }),
    plain<NormRMSDeviation, real_data>("NormRMSDeviation"),
    weighted<PeriodicEuclidean, real_data>("PeriodicEuclidean"),
    entry<parameter | real_data>("RenyiDivergence", [](const auto&, double order) { return RenyiDivergence(order); }),
    plain<RMSDeviation>("RMSDeviation"),
    plain<RogersTanimoto, real_data>("RogersTanimoto"),
    plain<SpanNormDist, real_data>("SpanNormDist"),
    plain<SqEuclidean>("SqEuclidean"),
    entry<matrix>("SqMahalanobis", [](const auto& operands, double) { return SqMahalanobis(*operands.matrix); }),
    plain<TotalVariation>("TotalVariation"),
    weighted<WeightedCityblock>("WeightedCityblock"),
    weighted<WeightedEuclidean>("WeightedEuclidean"),
    weighted<WeightedHamming>("WeightedHamming"),
    entry<parameter | weights>("WeightedMinkowski",
                               [](const auto& operands, double p) { return WeightedMinkowski(*operands.weights, p); }),
    weighted<WeightedSqEuclidean>("WeightedSqEuclidean"),
};

std::size_t index_of(std::string_view name) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const auto* const found = std::ranges::find_if(
      entries, [&](const Entry& known) { return std::ranges::equal(known.name, name, {}, lower, lower); });
  if (found == entries.end()) {
    throw Error("unknown metric {:?}; the known ones are {}", name,
                std::string(std::from_range, NamedMetric::names() | std::views::join_with(std::string_view(", "))));
  }
  return found - entries.begin();
}

template <class T>
Deferred<double> add(const Entry& metric, Adder<T> adder, Batch& batch, const MetricOperands<T>& operands,
                     double value) {
  if (adder == nullptr) {
    throw Error("{} is not defined for complex vectors", metric.name);
  }
  if ((metric.takes_weights && operands.weights == nullptr) || (metric.takes_matrix && operands.matrix == nullptr)) {
    throw Error("{} needs {}", metric.name, metric.takes_weights ? "weights" : "a matrix");
  }
  return adder(batch, operands, value);
}

}  // namespace

NamedMetric::NamedMetric(std::string_view text) : index_(index_of(text.substr(0, text.find(':')))) {
  if (text.contains(':') != entries.at(index_).takes_parameter) {
    throw text.contains(':') ? Error("{} takes no parameter", name())
                             : Error("{0} needs a parameter, as in {0}:2.5", name());
  }
  if (text.contains(':')) {
    const std::string_view number = text.substr(text.find(':') + 1);
    const char* const end = number.data() + number.size();
    if (const auto [stop, error] = std::from_chars(std::to_address(number.begin()), end, parameter_);
        error != std::errc{} || stop != end) {
      throw Error("the parameter of {}, {:?}, is not a number", name(), number);
    }
  }
}

std::vector<std::string_view> NamedMetric::names() {
  return {std::from_range, entries | std::views::transform(&Entry::name)};
}

std::string_view NamedMetric::name() const { return entries.at(index_).name; }
bool NamedMetric::takes_weights() const { return entries.at(index_).takes_weights; }
bool NamedMetric::takes_matrix() const { return entries.at(index_).takes_matrix; }

Deferred<double> NamedMetric::add_to(Batch& batch, const MetricOperands<double>& operands) const {
  return add(entries.at(index_), entries.at(index_).add_real, batch, operands, parameter_);
}

Deferred<double> NamedMetric::add_to(Batch& batch, const MetricOperands<Complex>& operands) const {
  return add(entries.at(index_), entries.at(index_).add_complex, batch, operands, parameter_);
}

}  // namespace partita
