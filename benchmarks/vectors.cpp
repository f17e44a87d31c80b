#include "harness.hpp"
#include "petsc.hpp"

#include <partita/comm/collectives.hpp>
#include <partita/distance/distance.hpp>
#include <partita/distance/minkowski.hpp>
#include <partita/vector/norms.hpp>

namespace partita::bench {
namespace {

using Vector = PartitionedVector<double>;

class VectorJobs {
public:
  VectorJobs(const Harness& harness, GlobalId size)
      : harness_(&harness), input_(size_name(size)), is_large_(size > 10'000'000),
        x_(rough_vector(Partition::uniform(harness.world(), size), 1)), y_(rough_vector(x_.partition(), 2)),
        their_x_(to_petsc(x_)), their_y_(to_petsc(y_)), their_w_(to_petsc(y_)) {}

  void against_petsc() {
    const auto their_dot = [&] {
      PetscScalar result = 0;
      check(VecDot(their_x_, their_y_, &result));
      return result;
    };
    const auto their_distance = [&](NormType type) {
      return [&, type] {
        check(VecWAXPY(their_w_, -1, their_y_, their_x_));
        return fresh_norm(their_w_, type);
      };
    };
    const auto* const two_steps = "VecWAXPY + VecNorm";
    time("vector: dot", 1, [&] { return dot(x_, y_); }, "VecDot", their_dot);
    time("vector: 2-norm", 1, [&] { return norm(x_); }, "VecNorm", [&] { return fresh_norm(their_x_); });
    time("vector: 1-norm", 1, [&] { return norm(x_, 1); }, "VecNorm", [&] { return fresh_norm(their_x_, NORM_1); });
    time(
        "vector: max-norm", 1.7, [&] { return norm_inf(x_); }, "VecNorm",
        [&] { return fresh_norm(their_x_, NORM_INFINITY); });
    time(
        "vector: distance, Euclidean", 2, [&] { return distance(Euclidean{}, x_, y_); }, two_steps,
        their_distance(NORM_2));
    time(
        "vector: distance, Cityblock", 2, [&] { return distance(Cityblock{}, x_, y_); }, two_steps,
        their_distance(NORM_1));
    time(
        "vector: distance, Chebyshev", 2, [&] { return distance(Chebyshev{}, x_, y_); }, two_steps,
        their_distance(NORM_INFINITY));

    axpy(0.5, x_, y_);
    check(VecAXPY(their_y_, 0.5, their_x_));
    require_close("axpy", norm(y_), fresh_norm(their_y_));
    harness_->compare({"vector: axpy", input_, 1, 1, is_large_}, [&] { axpy(1e-9, x_, y_); },
                      {{"VecAXPY", [&] { check(VecAXPY(their_y_, 1e-9, their_x_)); }}});
  }

  void reproducibly() const {
    const Communicator exact(MPI_COMM_WORLD, {.reproducible = true});
    const auto x = own_entries(exact, x_.own());
    const auto y = own_entries(exact, y_.own());
    const auto target = is_large_ ? std::optional(0.8) : std::nullopt;
    require_close("reproducible dot", dot(x, y), dot(x_, y_));
    harness_->compare({"vector: dot, reproducible", input_, target, 1, is_large_}, [&] { keep(dot(x, y)); },
                      {{"default mode", [&] { keep(dot(x_, y_)); }}});
    harness_->compare({"vector: 2-norm, reproducible", input_, target, 1, is_large_}, [&] { keep(norm(x)); },
                      {{"default mode", [&] { keep(norm(x_)); }}});
  }

private:
  void time(const char* job, double large_target, const auto& ours, const char* peer, const auto& theirs) const {
    require_close(job, ours(), theirs());
    harness_->compare({job, input_, is_large_ ? large_target : 1, 1, is_large_}, [&] { keep(ours()); },
                      {{peer, [&] { keep(theirs()); }}});
  }

  const Harness* harness_;
  std::string input_;
  bool is_large_;
  Vector x_;
  Vector y_;
  Owned<Vec> their_x_;
  Owned<Vec> their_y_;
  Owned<Vec> their_w_;
};

}  // namespace

void vectors(const Harness& harness) {
  if (!harness.wants_group("vector")) {
    return;
  }
  for (const GlobalId size : {1'000, 100'000, 40'000'000}) {
    if (!harness.wants_input(size_name(size))) {
      continue;
    }
    VectorJobs jobs(harness, size);
    jobs.against_petsc();
    jobs.reproducibly();
  }
}

}  // namespace partita::bench
