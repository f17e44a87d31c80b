#include "model.hpp"

#include <partita/io/matrix_market.hpp>
#include <partita/solvers/jacobi.hpp>
#include <partita/solvers/krylov.hpp>
#include <partita/sparse/redistribution.hpp>

#include <random>

namespace partita::bench {
namespace {

using Matrix = PartitionedSparseMatrix<double>;
using Vector = PartitionedVector<double>;

constexpr auto symmetric_product = "product: symmetric product";
constexpr auto general_product = "product: general product";
constexpr auto cg_iteration = "product: CG + Jacobi iteration";
constexpr auto cg_solve = "product: CG + Jacobi solve, with tuning";
constexpr auto reproducible_iteration = "product: CG iteration, reproducible";
constexpr int cg_iterations = 40;

struct Targets {
  double symmetric = 1;
  double general = 1;
  double iteration = 1;
  std::optional<double> reproducible{};
  bool is_large = false;
};

struct Format {
  std::string name;
  Owned<Mat> matrix;
};

std::vector<Format> formats_of(const Matrix& a, bool is_symmetric) {
  std::vector<Format> formats;
  for (const MatType type : {MATAIJ, MATBAIJ, MATSELL, MATSBAIJ}) {
    if (is_symmetric || std::string_view(type) != MATSBAIJ) {
      formats.push_back({.name = type, .matrix = to_petsc(a, type)});
    }
  }
  return formats;
}

void time_product(const Harness& harness, const Job& job, const Matrix& a, const std::vector<Format>& formats) {
  const Vector x = rough_vector(a.columns().without_ghosts(), 1);
  Vector y(a.rows());
  a.apply(x, y);
  const Owned<Vec> their_x = to_petsc(x);
  const Owned<Vec> their_y = to_petsc(y);
  std::vector<Contender> peers;
  for (const Format& format : formats) {
    peers.push_back({"MatMult " + format.name, [&] { check(MatMult(format.matrix, their_x, their_y)); }});
    peers.back().run();
    require_close(job.name, norm(y), fresh_norm(their_y));
  }
  harness.compare(job, [&] { a.apply(x, y); }, peers);
}

void solve(const Matrix& a, const Vector& b, Vector& x, const Jacobi<double>& jacobi, const SolveOptions<>& options) {
  x.fill(0);
  keep(cg(a, b, x, jacobi, options).residual);
}

/// With a tolerance of zero both sides make a fixed number of iterations; otherwise they solve from scratch.
void time_cg(const Harness& harness, const Job& job, const Matrix& a, const std::vector<Format>& formats,
             double tolerance) {
  if (!harness.wants(job.name)) {
    return;
  }
  const SolveOptions options{.relative_tolerance = tolerance,
                             .max_iterations = tolerance == 0 ? cg_iterations : 100'000};
  const Vector b = rough_vector(a.rows(), 2);
  Vector x(a.rows());
  const Jacobi jacobi(a);
  const std::function<void()> ours = [&] {
    if (tolerance == 0) {
      solve(a, b, x, jacobi, options);
    } else {
      const Matrix untuned(a.rows(), a.columns(), a.local());
      solve(untuned, b, x, Jacobi(untuned), options);
    }
  };
  ours();
  const Owned<Vec> their_b = to_petsc(b);
  const Owned<Vec> their_x = to_petsc(x);
  std::vector<Contender> peers;
  for (const Format& format : formats) {
    // The natural norm costs PETSc nothing, but only the residual's own can stop at the same tolerance.
    const Owned<KSP> ksp = make_solver(
        format.matrix,
        compose("-ksp_type cg -pc_type jacobi -ksp_norm_type {} -ksp_rtol {} -ksp_max_it {} -ksp_divtol 1e30",
                tolerance == 0 ? "natural" : "unpreconditioned", tolerance, options.max_iterations));
    peers.push_back({"KSPCG " + format.name, [ksp, &their_b, &their_x] { check(KSPSolve(ksp, their_b, their_x)); }});
  }
  peers.front().run();
  require_close(job.name, norm(x), fresh_norm(their_x), 1e-5);
  harness.compare(job, ours, peers);
}

/// The same pattern, with values that are not symmetric.
Matrix skewed(Matrix a, double amount) {
  a.write_values([&](View<double> values) {
    for_each_index("skew", values.size(), KOKKOS_LAMBDA(Offset k) { values[k] *= 1 + amount * noise_of(k); });
  });
  return a;
}

/// The same matrix with each rank's rows numbered at random.
Matrix shuffled(const Matrix& a) {
  std::vector<LocalId> order(std::from_range, std::views::iota(0, a.rows().own_size()));
  std::ranges::shuffle(order, std::mt19937(1));
  const Partition rows = a.rows().without_ghosts().reordered(order);
  return renumbered(redistributed(a, rows, rows));
}

void time_reproducible(const Harness& harness, const Job& job, const Matrix& symmetric) {
  if (!harness.wants(job.name) || !job.target) {
    return;
  }
  const Matrix plain = skewed(symmetric, 1e-14);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): each keeps its own tuned copy.
  const Matrix ordered = plain;
  const Vector b = rough_vector(plain.rows(), 2);
  Vector x(plain.rows());
  const Jacobi jacobi(plain);
  const auto iterate = [&](const Matrix& a, bool reproducible) {
    harness.world().set_options({.reproducible = reproducible});
    solve(a, b, x, jacobi, {.relative_tolerance = 0, .max_iterations = cg_iterations});
    harness.world().set_options({});
  };
  harness.compare(job, [&] { iterate(ordered, true); },
                  {{"default mode, general storage", [&] { iterate(plain, false); }}});
}

void time_definite(const Harness& harness, const std::string& input, const Matrix& a, const Targets& targets) {
  if (std::ranges::any_of(std::array{symmetric_product, cg_iteration, cg_solve},
                          [&](auto job) { return harness.wants(job); })) {
    const std::vector<Format> formats = formats_of(a, true);
    time_product(harness, {symmetric_product, input, targets.symmetric, 1, targets.is_large}, a, formats);
    time_cg(harness, {cg_iteration, input, targets.iteration, cg_iterations, targets.is_large}, a, formats, 0);
    if (a.entry_count() < 1'000'000) {
      time_cg(harness, {cg_solve, input, 1, 1, false}, a, formats, 1e-8);
    }
  }
  if (harness.wants(general_product)) {
    const Matrix general = skewed(a, 0.1);
    time_product(harness, {general_product, input, targets.general, 1, targets.is_large}, general,
                 formats_of(general, false));
  }
  time_reproducible(harness, {reproducible_iteration, input, targets.reproducible, cg_iterations}, a);
}

}  // namespace

void products(const Harness& harness) {
  for (const Model::Description& input : Model::all(harness, "product")) {
    const Model model(harness, input);
    const Targets large = model.is_box()
                              ? Targets{.symmetric = 2,
                                        .general = input.components == 1 ? 1.4 : 1.1,
                                        .iteration = 2,
                                        .reproducible = 0.8,
                                        .is_large = true}
                              : Targets{.symmetric = 1.4, .general = 1.1, .iteration = 1.5, .is_large = true};
    const Matrix a = model.constrained_system().matrix;
    time_definite(harness, input.name, a, input.is_large ? large : Targets{});
    if (input.name == "Poisson, tetrahedra") {
      time_definite(harness, input.name + ", shuffled", shuffled(a), large);
    }
  }
  if (harness.settings().data.empty() || !harness.wants_group("product")) {
    return;
  }
  const auto read = [&](std::string_view name) {
    return read_matrix_market<double>(harness.world(), harness.settings().data / "matrices" / compose("{}.mtx", name));
  };
  for (const auto* name : {"1138_bus", "bcsstk14", "bcsstk16"}) {
    time_definite(harness, name, read(name), {});
  }
  for (const auto* name : {"sherman5", "fidap007"}) {
    const Matrix a = read(name);
    time_product(harness, {general_product, name, 1, 1, false}, a, formats_of(a, false));
  }
}

}  // namespace partita::bench
