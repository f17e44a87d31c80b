// What a PETSc user would write in place of partita-solve and partita-distance.
//
//   petsc-peer solve MATRIX [OPTIONS]     solves for a vector of ones
//   petsc-peer distance X Y               prints the Euclidean distance
#include <petscksp.h>

#include <span>
#include <string_view>

namespace {

void check(PetscErrorCode code) {
  if (code != PETSC_SUCCESS) {
    MPI_Abort(PETSC_COMM_WORLD, 2);
  }
}

template <class Object>
Object load(const char* path, PetscErrorCode (*create)(MPI_Comm, Object*),
            PetscErrorCode (*read)(Object, PetscViewer)) {
  PetscViewer file = nullptr;
  Object object = nullptr;
  check(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path, FILE_MODE_READ, &file));
  check(create(PETSC_COMM_WORLD, &object));
  check(read(object, file));
  return object;
}

void solve(Mat a) {
  Vec x = nullptr;
  Vec b = nullptr;
  KSP solver = nullptr;
  check(MatSetOption(a, MAT_SPD, PETSC_TRUE));
  check(MatCreateVecs(a, &x, &b));
  check(VecSet(x, 1));
  check(MatMult(a, x, b));
  check(KSPCreate(PETSC_COMM_WORLD, &solver));
  check(KSPSetOperators(solver, a, a));
  check(KSPSetErrorIfNotConverged(solver, PETSC_TRUE));
  check(KSPSetFromOptions(solver));
  check(KSPSolve(solver, b, x));
}

void print_distance(Vec x, Vec y) {
  PetscReal distance = 0;
  check(VecAXPY(x, -1, y));
  check(VecNorm(x, NORM_2, &distance));
  check(PetscPrintf(PETSC_COMM_WORLD, "%.17g\n", distance));
}

}  // namespace

int main(int argc, char** argv) {
  check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  const std::span arguments(argv + 1, argv + argc);
  if (arguments.size() >= 2 && arguments[0] == std::string_view("solve")) {
    solve(load(arguments[1], MatCreate, MatLoad));
  } else if (arguments.size() == 3 && arguments[0] == std::string_view("distance")) {
    Vec x = load(arguments[1], VecCreate, VecLoad);
    print_distance(x, load(arguments[2], VecCreate, VecLoad));
  } else {
    check(PETSC_ERR_ARG_WRONG);
  }
  check(PetscFinalize());
}
