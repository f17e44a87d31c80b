#include <partita/comm/pending.hpp>

#include "mpi_calls.hpp"

#include <partita/comm/environment.hpp>

namespace partita {
namespace {

/// MPI may still write to an abandoned operation's buffers, so they are never freed.
void abandon(std::shared_ptr<Operation> operation) {
  static auto& abandoned = *new std::vector<std::shared_ptr<Operation>>();
  abandoned.push_back(std::move(operation));
}

}  // namespace

void Operation::complete() {
  for (MPI_Request& request : requests_) {
    detail::check(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_Wait");
  }
  requests_.clear();
  finish();
}

Pending& Pending::operator=(Pending&& other) noexcept {
  const Pending earlier(std::exchange(operation_, std::move(other.operation_)));
  exceptions_at_start_ = other.exceptions_at_start_;
  return *this;
}

Pending::~Pending() {
  if (!operation_) {
    return;
  }
  try {
    if (std::uncaught_exceptions() > exceptions_at_start_ || !mpi_is_running()) {
      abandon(std::move(operation_));
    } else {
      wait();
    }
  } catch (const std::exception& error) {
    abort_job(error.what());
  }
}

void Pending::wait() {
  if (const std::shared_ptr<Operation> operation = std::move(operation_)) {
    operation->complete();
  }
}

}  // namespace partita
