#pragma once

#include <partita/comm/communicator.hpp>

#include <exception>
#include <memory>
#include <vector>

namespace partita {

/// Communication in flight, with the buffers that it uses.
class Operation {
public:
  explicit Operation(Communicator comm) : comm_(std::move(comm)) {}
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  const Communicator& comm() const { return comm_; }
  /// A place for the next request, valid until the next call.
  MPI_Request* add_request() { return &requests_.emplace_back(MPI_REQUEST_NULL); }
  /// Waits for the requests, then delivers the result.
  void complete();
  /// If an exception left this operation open, waits for its requests and lets it be used again. Says whether it did.
  bool reclaim();

private:
  /// Moves the received data to where the caller expects it. Makes no MPI call.
  virtual void finish() {}
  void wait_for_requests();

  Communicator comm_;
  std::vector<MPI_Request> requests_;
};

/// The handle of a split-phase call. All ranks must start such calls in the same order, but may
/// wait for them in any. The destructor waits, unless an exception is unwinding: then the operation
/// is left open with its buffers, and delivers nothing.
class [[nodiscard]] Pending {
public:
  Pending() = default;
  explicit Pending(std::shared_ptr<Operation> operation) : operation_(std::move(operation)) {}
  Pending(Pending&&) noexcept = default;
  Pending& operator=(Pending&& other) noexcept;
  ~Pending();

  /// Completes the call. Later calls do nothing.
  void wait();

private:
  std::shared_ptr<Operation> operation_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace partita
