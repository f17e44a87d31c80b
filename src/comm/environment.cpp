#include <partita/comm/environment.hpp>

#include "mpi_calls.hpp"

#include <chrono>
#include <cstdlib>
#include <print>
#include <thread>

namespace partita {

using detail::check;

namespace {

constexpr int error_status = 2;
constexpr int abort_status = 3;

bool mpi_has_started() {
  int started = 0;
  MPI_Initialized(&started);
  return started != 0;
}

void finalize_mpi() {
  if (mpi_is_running()) {
    MPI_Finalize();
  }
}

/// A failing exit must not wait in `MPI_Finalize` for ranks that are waiting for this one.
void finalize_mpi_on_success(int status, void* /*argument*/) {
  int ranks = 1;
  if (mpi_is_running()) {
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  }
  if (status == 0 || ranks == 1) {
    finalize_mpi();
  }
}

/// An `Error` should reach every rank, but a program can also throw one on a single rank.
bool all_ranks_arrive(const Communicator& comm) {
  using namespace std::chrono_literals;
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Ibarrier(comm.native(), &request), "MPI_Ibarrier");
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  int arrived = 0;
  while (arrived == 0 && std::chrono::steady_clock::now() < deadline) {
    check(MPI_Test(&request, &arrived, MPI_STATUS_IGNORE), "MPI_Test");
    std::this_thread::sleep_for(100us);
  }
  return arrived != 0;
}

int run_body(const std::function<int(const Communicator&)>& body) {
  const Communicator world(MPI_COMM_WORLD);
  const Communicator meeting_place(MPI_COMM_WORLD);
  try {
    const int status = body(world);
    world.enter("the end of partita::run");
    return status;
  } catch (const Error& error) {
    if (!all_ranks_arrive(meeting_place)) {
      throw;
    }
    if (world.is_root()) {
      std::println(stderr, "{}", error.what());
    }
    return error_status;
  }
}

}  // namespace

void start_mpi() {
  if (!mpi_has_started()) {
    int provided = 0;
    check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
    on_exit(finalize_mpi_on_success, nullptr);
  } else if (!mpi_is_running()) {
    throw LocalError("MPI has been finalized, and cannot start again");
  }
}

bool mpi_is_running() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  return finalized == 0 && mpi_has_started();
}

// NOLINTNEXTLINE(bugprone-exception-escape): if printing fails, terminating ends the job too.
void abort_job(std::string_view message) noexcept {
  int rank = 0;
  if (mpi_is_running()) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  std::println(stderr, "rank {}: {}", rank, message);
  std::fflush(nullptr);
  if (mpi_is_running()) {
    // Some launchers drop output that they have not yet forwarded when the job aborts.
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    MPI_Abort(MPI_COMM_WORLD, abort_status);
  }
  std::_Exit(abort_status);
}

int detail::run(int& argc, char** argv, const std::function<int(const Communicator&)>& body) {
  const bool owns_mpi = !mpi_has_started();
  try {
    start_mpi();
    start_kokkos(argc, argv);
    const int status = run_body(body);
    std::fflush(nullptr);  // A launcher may end this rank as soon as another exits with a failure.
    if (owns_mpi) {
      finalize_mpi();
    }
    return status;
  } catch (const std::bad_alloc&) {
    abort_job("out of memory");
  } catch (const std::exception& error) {
    abort_job(error.what());
  } catch (...) {
    abort_job("an exception that is not a std::exception");
  }
}

}  // namespace partita
