// Gives libFuzzer's bytes to the reader that READER names. Any failure but an `Error` is a finding.

#include <partita/assembly/mesh.hpp>
#include <partita/io/gmsh.hpp>
#include <partita/io/matrix_file.hpp>
#include <partita/io/vector_file.hpp>

#include <sys/mman.h>
#include <sys/resource.h>

#include <fstream>

namespace {

using namespace partita;
using Path = std::filesystem::path;

// Each reader returns the size of what it read.

[[maybe_unused]] GlobalId matrix(const Communicator& comm, const Path& path, bool variant) {
  const auto size_of = [](const auto& a) { return a.rows().global_size() + a.columns().global_size(); };
  const MatrixFile file(comm, path);
  return file.is_complex() ? size_of(file.read<std::complex<double>>())
         : variant         ? size_of(file.read<float>(2))
                           : size_of(file.read<double>());
}

[[maybe_unused]] GlobalId vector(const Communicator& comm, const Path& path, bool variant) {
  const auto size_of = [](const auto& x) { return x.partition().global_size(); };
  const VectorFile file(comm, path);
  return file.is_complex() ? size_of(file.read<std::complex<double>>())
         : variant         ? size_of(file.read<float>())
                           : size_of(file.read<double>());
}

[[maybe_unused]] GlobalId mesh(const Communicator& comm, const Path& path, bool /*variant*/) {
  return boundary_of(read_gmsh(comm, path)).facets.cell_count();
}

/// A file in memory. The readers take the limit for the machine's, and refuse the sizes that would be slow.
Path prepare() {
  constexpr rlimit limit{.rlim_cur = 64U << 20U, .rlim_max = 64U << 20U};
  setrlimit(RLIMIT_RSS, &limit);
  return compose("/proc/self/fd/{}", memfd_create("input", 0));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const Communicator comm(MPI_COMM_SELF);
  static const Path path = prepare();
  std::ofstream(path).write(data, static_cast<std::streamsize>(size));
  try {
    // Large results are slow, and so are kept out of the corpus.
    return READER(comm, path, size % 2 == 0) > 1000 ? -1 : 0;
  } catch (const Error&) {
    return 0;
  }
}
