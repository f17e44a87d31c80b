// Programs in which the machine fails rank 1. The argument picks how. Each would overwrite the file x.mtx.

#include <partita/comm/environment.hpp>
#include <partita/gallery/box.hpp>
#include <partita/io/matrix_market.hpp>
#include <partita/io/vector_file.hpp>
#include <partita/solvers/automatic.hpp>

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

namespace {

using namespace partita;

enum class Writing : std::uint8_t { works, fills_the_disk, is_killed };
Writing writing = Writing::works;

/// Leaves this process `bytes` more than it has.
void cap_memory(std::size_t bytes) {
  std::size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit cap{.rlim_cur = pages * sysconf(_SC_PAGESIZE) + bytes, .rlim_max = RLIM_INFINITY};
  setrlimit(RLIMIT_AS, &cap);
}

void work(const Communicator& world, std::string_view how, const char* argument) {
  const bool fails = world.rank() == 1;
  const auto a = gallery::poisson(world, {.nodes = how == "memory" ? 60 : 8});
  PartitionedVector<double> b(a.rows());
  PartitionedVector<double> x(a.rows());
  b.fill(1);
  if (how == "memory" && fails) {
    cap_memory(std::stoul(argument) << 20U);
  }
  if (how == "unreadable") {
    if (fails && geteuid() == 0 && seteuid(65534) != 0) {
      throw LocalError("cannot give up the rights of root");
    }
    x = VectorFile(world, argument).read<double>();
  }
  static_cast<void>(solve(a, b, x));
  if (fails) {
    writing = how == "disk" ? Writing::fills_the_disk : how == "kill" ? Writing::is_killed : Writing::works;
  }
  write_matrix_market("x.mtx", x);
}

}  // namespace

/// Takes the place of the system's. A failure comes after the first bytes.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pwrite(int file, const void* data, std::size_t bytes, off_t offset) {
  constexpr std::size_t room = 100;
  static bool is_full = false;
  if (is_full && writing == Writing::is_killed) {
    std::raise(SIGKILL);
  }
  if (is_full) {
    errno = ENOSPC;
    return -1;
  }
  is_full = writing != Writing::works && bytes > room;
  return syscall(SYS_pwrite64, file, data, is_full ? room : bytes, offset);
}

int main(int argc, char** argv) {
  return run(argc, argv, [&](const Communicator& world) { work(world, argv[1], argv[2]); });
}
