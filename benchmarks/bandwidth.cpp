#include "harness.hpp"

#include <partita/distance/distance.hpp>
#include <partita/distance/minkowski.hpp>
#include <partita/gallery/box.hpp>
#include <partita/vector/norms.hpp>

namespace partita::bench {
namespace {

using Word = std::uint64_t;

template <class T> std::span<const Word> words_of(View<const T> view) {
  return {reinterpret_cast<const Word*>(view.data()), view.size() * sizeof(T) / sizeof(Word)};
}

/// Reads the arrays and does the least possible with them: the bandwidth that a core can have.
void stream(std::span<const Word> first, const auto... others) {
  Word bits = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    bits |= (first[i] | ... | others[i]);
  }
  keep(std::bit_cast<double>(bits));
}

template <Scalar T>
void time_type(const Harness& harness, const char* type, const PartitionedSparseMatrix<double>& poisson) {
  const auto compare = [&](const char* name, std::optional<double> target, const auto& ours, const auto& theirs) {
    harness.compare({compose("bandwidth: {}", name), type, target}, ours, {{"bare loop", theirs}});
  };
  constexpr GlobalId bytes = 320'000'000;
  const PartitionedVector<T> x(
      Partition::uniform(harness.world(), bytes / sizeof(T)),
      KOKKOS_LAMBDA(GlobalId id) { return static_cast<Real<T>>(noise_of(id)); });
  PartitionedVector<T> y = x;
  const auto stream_both = [&] { stream(words_of(x.own()), words_of(y.own())); };
  compare("dot", 0.9, [&] { keep(std::real(dot(x, y))); }, stream_both);
  compare("2-norm", 0.9, [&] { keep(norm(x)); }, [&] { stream(words_of(x.own())); });
  compare(
      "axpy", 0.9, [&] { axpy(T(1e-3F), x, y); },
      [&] {
        const auto* const from = reinterpret_cast<const Real<T>*>(x.own().data());
        auto* const to = reinterpret_cast<Real<T>*>(y.mutable_own().data());
        std::transform(from, from + x.own().size() * (is_complex<T> ? 2 : 1), to, to,
                       [](auto a, auto b) { return std::max(a, b); });
      });
  compare("Euclidean distance", std::nullopt, [&] { keep(distance(Euclidean{}, x, y)); }, stream_both);

  // The loop reads the values alone, so a product that reads one triangle can beat it.
  const auto a = converted<T>(poisson);
  PartitionedVector<T> input(a.rows());
  PartitionedVector<T> output(a.rows());
  input.fill(1);
  compare("symmetric product", std::nullopt, [&] { a.apply(input, output); }, [&] { stream(words_of(a.values())); });
}

}  // namespace

void bandwidth(const Harness& harness) {
  if (harness.wants_group("bandwidth")) {
    const auto poisson = gallery::poisson(harness.world(), {.nodes = 100});
    time_type<float>(harness, "float", poisson);
    time_type<double>(harness, "double", poisson);
    time_type<std::complex<float>>(harness, "complex float", poisson);
    time_type<std::complex<double>>(harness, "complex double", poisson);
  }
}

}  // namespace partita::bench
