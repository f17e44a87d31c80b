#include "harness.hpp"

#include <partita/partita.hpp>

#include <zlib.h>

#include <fstream>
#include <print>
#include <random>

namespace partita::bench {
namespace {

enum class Trouble : std::uint8_t { none, dense_row, one_rank, scattered_ids };

/// Triangles in a strip two cells wide, or with `dense_row` in a fan around one node.
struct Triangles {
  GlobalId key_of(GlobalId node) const {
    return trouble == Trouble::scattered_ids ? static_cast<GlobalId>(hash_of(node) >> 2U) : node + 1;
  }

  std::array<GlobalId, 3> keys_of(GlobalId cell) const {
    return {key_of(trouble == Trouble::dense_row ? 0 : cell), key_of(cell + 1), key_of(cell + 2)};
  }

  std::vector<std::array<GlobalId, 3>> share(const Communicator& comm) const {
    const Range mine = trouble == Trouble::one_rank ? Range{.end = comm.is_root() ? count : 0}
                                                    : even_share(count, comm.size(), comm.rank());
    return {std::from_range, std::views::iota(mine.begin, mine.end) |
                                 std::views::transform([&](GlobalId cell) { return keys_of(cell); })};
  }

  void write_gmsh(const std::filesystem::path& path) const {
    std::ofstream file(path);
    std::println(file, "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n{}", count + 2);
    for (GlobalId node = 0; node < count + 2; ++node) {
      std::println(file, "{} {} {} 0", key_of(node), node / 2, node % 2);
    }
    std::println(file, "$EndNodes\n$Elements\n{}", count);
    for (GlobalId cell = 0; cell < count; ++cell) {
      const auto [a, b, c] = keys_of(cell);
      std::println(file, "{} 2 0 {} {} {}", cell + 1, a, b, c);
    }
    std::println(file, "$EndElements");
  }

  Trouble trouble;
  GlobalId count;
};

void compress(const std::filesystem::path& from, const std::filesystem::path& to) {
  const std::string text = (std::ostringstream() << std::ifstream(from).rdbuf()).str();
  gzFile file = gzopen(to.c_str(), "wb1");
  gzfwrite(text.data(), 1, text.size(), file);
  gzclose(file);
}

struct Cost {
  std::string step;
  double seconds;
  double bytes;
};

std::vector<Cost> costs_of(const Harness& harness, const Triangles& triangles, const std::filesystem::path& folder) {
  const Communicator& world = harness.world();
  std::vector<Cost> costs;
  const auto step = [&](const char* name, const auto& work) {
    const double bytes = harness.peak_bytes(work).second;
    costs.push_back({.step = name, .seconds = std::min(harness.seconds(work), harness.seconds(work)), .bytes = bytes});
    return work();
  };

  const auto cells = triangles.share(world);
  const Dofs dofs = step("number dofs", [&] { return number_dofs(world, cells); });
  const auto [a, b] = step("assemble cells", [&] {
    return ElementAssembler<double>(dofs).assemble([](LocalId, auto& ke, auto& fe) {
      ke << 2.01, -1, -1, -1, 2.01, -1, -1, -1, 2.01;
      fe.setOnes();
    });
  });
  const auto triplets = a.own_triplets();
  step("assemble triplets", [&] { return PartitionedSparseMatrix<double>(a.rows(), a.rows(), triplets); });
  step("transpose", [&] { return transpose(a); });
  step("redistribute", [&] { return redistributed(a, dofs.key_order(), dofs.key_order()); });
  step("set up multigrid", [&] { return Amg(PartitionedSparseMatrix<double>(a.rows(), a.columns(), a.local())); });

  write_matrix_market(folder / "a.mtx", a);
  write_petsc_binary(folder / "a.bin", a);
  if (world.is_root()) {
    compress(folder / "a.mtx", folder / "a.gz");
    triangles.write_gmsh(folder / "a.msh");
    std::ofstream(folder / "b.txt") << std::string(
        std::from_range, std::views::repeat(std::string_view("0.5\n"), triangles.count) | std::views::join);
  }
  world.barrier();
  step("read Matrix Market", [&] { return MatrixFile(world, folder / "a.mtx").read<double>(); });
  step("read it compressed", [&] { return MatrixFile(world, folder / "a.gz").read<double>(); });
  step("read PETSc binary", [&] { return MatrixFile(world, folder / "a.bin").read<double>(); });
  step("read a text vector", [&] { return VectorFile(world, folder / "b.txt").read<double>(); });
  const Mesh mesh = step("read Gmsh", [&] { return read_gmsh(world, folder / "a.msh"); });
  step("find the boundary", [&] { return boundary_of(mesh); });
  return costs;
}

}  // namespace

/// The peer of each step is itself, ten times over on a tenth of the size.
void growth(const Harness& harness) {
  if (!harness.wants("growth") || harness.world().size() == 1) {
    return;
  }
  const auto folder = std::filesystem::temp_directory_path() /
                      compose("partita-bench-{:x}", broadcast(harness.world(), std::random_device()()));
  std::filesystem::create_directories(folder);
  for (const auto& [trouble, input] : {std::pair{Trouble::none, "plain"},
                                       {Trouble::dense_row, "one dense row"},
                                       {Trouble::one_rank, "all on one rank"},
                                       {Trouble::scattered_ids, "ids over 2^62"}}) {
    if (!harness.wants_input(input)) {
      continue;
    }
    const auto costs = [&](GlobalId count) { return costs_of(harness, {.trouble = trouble, .count = count}, folder); };
    const auto smaller = costs(100'000);
    for (const auto [small, large] : std::views::zip(smaller, costs(1'000'000))) {
      for (const auto amount : {&Cost::seconds, &Cost::bytes}) {
        const double ratio = 10 * small.*amount / large.*amount;
        harness.print({.job = large.step,
                       .input = input,
                       .ours = large.*amount,
                       .theirs = 10 * small.*amount,
                       .is_memory = amount == &Cost::bytes,
                       .ratio = ratio,
                       .lowest = ratio,
                       .highest = ratio});
      }
    }
  }
  harness.world().barrier();
  if (harness.world().is_root()) {
    std::filesystem::remove_all(folder);
  }
}

}  // namespace partita::bench
