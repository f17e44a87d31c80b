// Times the product and CG on a GPU, beside cuSPARSE and cuBLAS.
#include "../harness.hpp"

#include <partita/partita.hpp>

#include <cublas_v2.h>
#include <cusparse.h>

namespace partita::bench {
namespace {

using Matrix = PartitionedSparseMatrix<double>;
using Vector = PartitionedVector<double>;

constexpr double one = 1;
constexpr double zero = 0;
constexpr int iterations = 100;

void check(auto status) {
  if (status != 0) {
    throw LocalError("a CUDA library failed with status {}", static_cast<int>(status));
  }
}

/// `y = A x` on two fixed vectors, in CSR with 32-bit indices.
class CusparseProduct {
public:
  CusparseProduct(const Matrix& a, cusparseSpMVAlg_t algorithm, double* x, double* y)
      : csr_(unblocked(a.local())), offsets_("offsets", std::vector<int>(std::from_range, csr_.pattern.offsets.host)),
        algorithm_(algorithm) {
    const LocalId rows = csr_.pattern.rows();
    check(cusparseCreate(&handle_));
    check(cusparseCreateCsr(&a_, rows, rows, csr_.pattern.size(), offsets_.data(), csr_.pattern.indices.device.data(),
                            csr_.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                            CUDA_R_64F));
    check(cusparseCreateDnVec(&x_, rows, x, CUDA_R_64F));
    check(cusparseCreateDnVec(&y_, rows, y, CUDA_R_64F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    workspace_ = {"cuSPARSE workspace", bytes};
    call(cusparseSpMV_preprocess, workspace_.data());
  }
  CusparseProduct(const CusparseProduct&) = delete;
  CusparseProduct& operator=(const CusparseProduct&) = delete;
  ~CusparseProduct() {
    cusparseDestroyDnVec(x_);
    cusparseDestroyDnVec(y_);
    cusparseDestroySpMat(a_);
    cusparseDestroy(handle_);
  }

  void operator()() const { call(cusparseSpMV, workspace_.data()); }

private:
  void call(const auto& function, auto* last) const {
    check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_, x_, &zero, y_, CUDA_R_64F, algorithm_, last));
  }

  CsrMatrix<double> csr_;
  Array<int> offsets_;
  cusparseSpMVAlg_t algorithm_;
  Array<std::byte> workspace_;
  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t a_ = nullptr;
  cusparseDnVecDescr_t x_ = nullptr;
  cusparseDnVecDescr_t y_ = nullptr;
};

struct CgVectors {
  int size;
  const double* b;
  const double* scaling;
  double* x;
  double* r;
  double* p;
  /// Holds `A p`, and then the preconditioned residual.
  double* q;
};

/// With two dots an iteration, and no norm.
void cublas_cg(cublasHandle_t blas, const CusparseProduct& multiply, const CgVectors& v) {
  check(cublasDscal(blas, v.size, &zero, v.x, 1));
  check(cublasDcopy(blas, v.size, v.b, 1, v.r, 1));
  double previous_rz = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    double rz = 0;
    double pq = 0;
    check(cublasDdgmm(blas, CUBLAS_SIDE_LEFT, v.size, 1, v.r, v.size, v.scaling, 1, v.q, v.size));
    check(cublasDdot(blas, v.size, v.r, 1, v.q, 1, &rz));
    const double beta = iteration == 0 ? 0 : rz / previous_rz;
    check(cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, v.size, 1, &one, v.q, v.size, &beta, v.p, v.size, v.p, v.size));
    multiply();
    check(cublasDdot(blas, v.size, v.p, 1, v.q, 1, &pq));
    const std::array alpha{rz / pq, -rz / pq};
    check(cublasDaxpy(blas, v.size, &alpha.front(), v.p, 1, v.x, 1));
    check(cublasDaxpy(blas, v.size, &alpha.back(), v.q, 1, v.r, 1));
    previous_rz = rz;
  }
}

void time_matrix(const Harness& harness, cublasHandle_t blas, const std::string& input, const Matrix& a) {
  const Vector b(a.rows(), KOKKOS_LAMBDA(GlobalId id) { return noise_of(id) - 0.5; });
  const Jacobi jacobi(a);
  Vector x = b;
  Vector their_x = b;
  Vector r = b;
  Vector p = b;
  Vector q = b;
  const CgVectors vectors{.size = a.rows().own_size(),
                          .b = b.own().data(),
                          .scaling = jacobi.scaling().own().data(),
                          .x = their_x.mutable_own().data(),
                          .r = r.mutable_own().data(),
                          .p = p.mutable_own().data(),
                          .q = q.mutable_own().data()};
  const CusparseProduct first(a, CUSPARSE_SPMV_CSR_ALG1, vectors.p, vectors.q);
  const CusparseProduct second(a, CUSPARSE_SPMV_CSR_ALG2, vectors.p, vectors.q);

  // Launches return at once, so each call waits for a few products.
  constexpr int repeats = 10;
  const auto repeated = [](auto product) {
    return [product] {
      for (int k = 0; k < repeats; ++k) {
        product();
      }
      check(cudaDeviceSynchronize());
    };
  };
  a.apply(p, x);
  first();
  require_close("product", norm(x), norm(q));
  harness.compare({"GPU product", input, 1.3, repeats}, repeated([&] { a.apply(p, x); }),
                  {{"cuSPARSE CSR, algorithm 1", repeated(std::cref(first))},
                   {"cuSPARSE CSR, algorithm 2", repeated(std::cref(second))}});

  Workspace<double> workspace;
  const auto ours = [&] {
    x.fill(0);
    keep(
        cg(a, b, x, jacobi, {.relative_tolerance = 0, .max_iterations = iterations, .workspace = &workspace}).residual);
  };
  ours();
  cublas_cg(blas, first, vectors);
  require_close("CG", norm(x), norm(their_x), 1e-5);
  harness.compare({"GPU CG + Jacobi iteration", input, 1.5, iterations}, ours,
                  {{"cuBLAS and algorithm 1", [&] { cublas_cg(blas, first, vectors); }},
                   {"cuBLAS and algorithm 2", [&] { cublas_cg(blas, second, vectors); }}});
}

}  // namespace
}  // namespace partita::bench

int main(int argc, char** argv) {
  using namespace partita;
  return run(argc, argv, [&](const Communicator& world) {
    if (world.size() > 1) {
      throw Error("the peers use one GPU, so run this on one rank");
    }
    bench::Settings settings;
    settings.table = "gpu";
    const bench::Harness harness(world, settings);
    cublasHandle_t blas = nullptr;
    bench::check(cublasCreate(&blas));
    for (const GlobalId nodes : {100, 200}) {
      bench::time_matrix(harness, blas, compose("Poisson, hexahedra, {}^3", nodes),
                         gallery::poisson(world, {.nodes = nodes}));
    }
    bench::time_matrix(harness, blas, "elasticity, hexahedra, 100^3", gallery::elasticity(world, {.nodes = 100}));
    for (const std::string mesh : std::span(argv + 1, argv + argc)) {
      const Mesh cells = read_gmsh(world, mesh);
      const auto laplacian = [](LocalId cell, auto& ke) {
        ke.setConstant(-1 - noise_of(cell));
        ke.diagonal() *= 1 - 1.001 * static_cast<double>(ke.rows());
      };
      bench::time_matrix(harness, blas, compose("Gmsh mesh, {} nodes", cells.cells.partition().global_size()),
                         ElementAssembler<double>(cells.cells).assemble_matrix(laplacian));
    }
    bench::check(cublasDestroy(blas));
  });
}
