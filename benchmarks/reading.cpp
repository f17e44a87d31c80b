#include "harness.hpp"

#include <partita/gallery/box.hpp>
#include <partita/io/matrix_market.hpp>

#include <unsupported/Eigen/SparseExtra>

#include <fstream>
#include <print>
#include <random>

namespace partita::bench {
namespace {

constexpr auto reading_job = "read Matrix Market";

void time_file(const Harness& harness, const std::string& input, const std::filesystem::path& path, double target) {
  Eigen::SparseMatrix<double> theirs;
  const auto load = [&] { Eigen::loadMarket(theirs, path.string()); };
  const auto read = [&] { return read_matrix_market<double>(harness.world(), path); };
  load();
  require_close(reading_job, read().frobenius_norm(), theirs.norm());
  harness.compare({reading_job, input, target, 1, target > 1}, read, {{"Eigen loadMarket", load}});
}

/// Writes by columns with 17 digits, as the public collections do.
void write_by_columns(const std::filesystem::path& path, const PartitionedSparseMatrix<double>& a) {
  const auto entries = a.own_triplets();
  std::ofstream file(path);
  std::println(file, "%%MatrixMarket matrix coordinate real general\n{0} {0} {1}", a.rows().global_size(),
               entries.size());
  for (const auto& [row, column, value] : entries) {
    std::println(file, "{} {} {:.16e}", column + 1, row + 1, value + 1e-3 * noise_of(row, column));
  }
}

}  // namespace

void reading(const Harness& harness) {
  if (!harness.wants(reading_job) || harness.world().size() > 1) {
    return;
  }
  const auto path = std::filesystem::temp_directory_path() / compose("partita-bench-{:x}.mtx", std::random_device()());
  for (const GlobalId nodes : {4, 16, 74}) {
    const auto a = gallery::poisson(harness.world(), {.nodes = nodes});
    write_by_columns(path, a);
    time_file(harness, compose("{} entries", a.entry_count()), path, nodes == 74 ? 5 : 1);
  }
  std::filesystem::remove(path);
  if (!harness.settings().data.empty()) {
    time_file(harness, "fidap007", harness.settings().data / "matrices/fidap007.mtx", 1);
  }
}

}  // namespace partita::bench
