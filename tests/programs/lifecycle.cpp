// Programs that end in unusual ways. The argument picks one.

#include <partita/comm/environment.hpp>
#include <partita/vector/norms.hpp>
#include <partita/vector/partitioned_vector.hpp>

#include <print>

namespace {

using namespace partita;

PartitionedVector<double> ring(const Communicator& comm) {
  const std::array next{GlobalId{(comm.rank() + 1) % comm.size()}};
  return PartitionedVector<double>(Partition::from_count(comm, 1).with_ghosts(next));
}

int outlive_mpi() {
  MPI_Init(nullptr, nullptr);
  PartitionedVector<double> x = ring(Communicator(MPI_COMM_WORLD));
  x.fill(7);
  x.consistent();
  MPI_Finalize();
  const PartitionedVector<double> copy = x;
  // One write, since MPICH leaves the output unbuffered and both ranks print.
  std::fputs(compose("ghost {}\n", copy.local_values().back()).c_str(), stdout);
  return 0;
}

void misbehave(const Communicator& world, std::string_view how) {
  if (how == "throw") {
    PartitionedVector<double> x = ring(world);
    const Pending exchange = x.begin_consistent();
    if (world.rank() == 1) {
      throw std::runtime_error("the mesh is tangled");
    }
    std::println("{}", dot(x, x));
  } else if (how == "custom-op") {
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &op);
  } else {
    std::array<double, 2> value{};
    MPI_Datatype type = MPI_C_DOUBLE_COMPLEX;
    if (how == "derived") {
      MPI_Type_contiguous(2, MPI_DOUBLE, &type);
      MPI_Type_commit(&type);
    }
    MPI_Allreduce(MPI_IN_PLACE, value.data(), 1, type, MPI_SUM, MPI_COMM_WORLD);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view how = argc > 1 ? argv[1] : "";
  return how == "outlive" ? outlive_mpi() : run(argc, argv, [&](const Communicator& world) { misbehave(world, how); });
}
