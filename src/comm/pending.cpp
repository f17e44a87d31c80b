#include <partita/comm/pending.hpp>

#include "mpi_calls.hpp"

#include <partita/comm/environment.hpp>

#include <algorithm>

namespace partita {
namespace {

/// MPI may still write to an abandoned operation's buffers, so they outlive even the end of the program.
std::vector<std::shared_ptr<Operation>>& abandoned() {
  static auto& operations = *new std::vector<std::shared_ptr<Operation>>();
  return operations;
}

}  // namespace

void Operation::wait_for_requests() {
  for (MPI_Request& request : requests_) {
    detail::check(MPI_Wait(&request, MPI_STATUS_IGNORE), "MPI_Wait");
  }
  requests_.clear();
}

void Operation::complete() {
  wait_for_requests();
  finish();
}

bool Operation::reclaim() {
  const auto place = std::ranges::find(abandoned(), this, [](const auto& operation) { return operation.get(); });
  if (place == abandoned().end()) {
    return false;
  }
  wait_for_requests();
  abandoned().erase(place);
  return true;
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
      abandoned().push_back(std::move(operation_));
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
