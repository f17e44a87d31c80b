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

[[maybe_unused]] void matrix(const Communicator& comm, const Path& path, bool variant) {
  const MatrixFile file(comm, path);
  if (file.is_complex()) {
    file.read<std::complex<double>>();
  } else {
    variant ? file.read<float>(2).entry_count() : file.read<double>().entry_count();
  }
}

[[maybe_unused]] void vector(const Communicator& comm, const Path& path, bool variant) {
  const VectorFile file(comm, path);
  if (file.is_complex()) {
    file.read<std::complex<double>>();
  } else {
    variant ? file.read<float>().ghosts() : file.read<double>().ghosts();
  }
}

[[maybe_unused]] void mesh(const Communicator& comm, const Path& path, bool /*variant*/) {
  boundary_of(read_gmsh(comm, path));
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
    READER(comm, path, size % 2 == 0);
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
