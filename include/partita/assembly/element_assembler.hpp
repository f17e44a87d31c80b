#pragma once

#include <partita/assembly/detail/cell_scatter.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// An element function to run in a Kokkos kernel. See `in_kernel`.
template <int MaxSize, class F> struct InKernel {
  F function;
};

/// Marks an element function to run on all threads or on the GPU, for cells of up to `MaxSize` dofs.
template <int MaxSize, class F> InKernel<MaxSize, F> in_kernel(F function) { return {function}; }

namespace detail {
template <class F> inline constexpr int kernel_size = 0;
template <int MaxSize, class F> inline constexpr int kernel_size<InKernel<MaxSize, F>> = MaxSize;
}  // namespace detail

template <Scalar T> struct LinearSystem {
  PartitionedSparseMatrix<T> matrix;
  PartitionedVector<T> vector;
};

/// Sums element matrices and vectors. It finds the pattern and each entry's position once; a refill
/// then searches and allocates nothing, and sends values alone, while interior cells are computed.
///
/// Each call takes one function per set of cells, and is collective. A function gets a cell's index
/// and zeroed Eigen blocks to fill: `(cell, Ke, fe)`, `(cell, Ke)` or `(cell, fe)`. It is called
/// once per own cell, in no set order, on the calling thread unless it is wrapped by `in_kernel`.
template <Scalar T> class ElementAssembler {
public:
  using Matrix = PartitionedSparseMatrix<T>;
  using Vector = PartitionedVector<T>;

  /// All sets must have the same row partition, and the same column partition. Collective.
  explicit ElementAssembler(const std::vector<Coupling>& sets, Mirror mirror = Mirror::none);
  explicit ElementAssembler(const CellDofs& cells, Mirror mirror = Mirror::none)
      : ElementAssembler(std::vector{Coupling(cells)}, mirror) {}

  LinearSystem<T> assemble(const auto&... functions) {
    LinearSystem<T> system{.matrix = blank(), .vector = Vector(plan_->rows)};
    refill(system.matrix, system.vector, functions...);
    return system;
  }
  Matrix assemble_matrix(const auto&... functions) {
    Matrix a = blank();
    refill_matrix(a, functions...);
    return a;
  }
  Vector assemble_vector(const auto&... functions) {
    Vector b(plan_->rows);
    refill_vector(b, functions...);
    return b;
  }

  /// Overwrites a matrix that this assembler made, or a copy of one, and any vector with its rows' own ids.
  void refill(Matrix& a, Vector& b, const auto&... functions) { run<detail::Outputs::both>(&a, &b, functions...); }
  void refill_matrix(Matrix& a, const auto&... functions) { run<detail::Outputs::matrix>(&a, nullptr, functions...); }
  void refill_vector(Vector& b, const auto&... functions) { run<detail::Outputs::vector>(nullptr, &b, functions...); }

private:
  using Scatter = detail::CellScatter<T>;

  /// The element functions of one call.
  struct Job {
    std::size_t sets;
    int kernel_size;
    std::function<void(std::size_t stage, const Scatter&)> run_stage;
  };

  template <detail::Outputs What, class... F> void run(Matrix* a, Vector* b, const F&... functions) {
    static_assert(((detail::kernel_size<F> == 0) && ...) || ((detail::kernel_size<F> > 0) && ...),
                  "Either all of a call's element functions run in kernels, or none.");
    const auto run_stage = [&](std::size_t stage, const Scatter& scatter) {
      std::size_t set = 0;
      ((set++ == plan_->stages[stage].set ? run_cells<What>(functions, stage, scatter) : void()), ...);
    };
    run(a, b,
        {.sets = sizeof...(F),
         .kernel_size = std::min({detail::kernel_size<F>...}),
         .run_stage = std::cref(run_stage)});
  }

  template <detail::Outputs What> void run_cells(const auto& function, std::size_t stage, const Scatter scatter) {
    const Range records = plan_->stages[stage].records;
    for (Offset k = records.begin; k < records.end; ++k) {
      scatter.template assemble<What>(function, k, scratch_.data());
    }
  }

  template <detail::Outputs What, int MaxSize, class F>
  void run_cells(const InKernel<MaxSize, F>& kernel, std::size_t stage, const Scatter scatter) {
    static const std::string label = "partita::assemble_cells";
    const detail::CellColouring& colouring = plan_->colouring(stage);
    const Range* const chunks = colouring.chunks.data();
    for (const auto [first, last] : colouring.round_starts | std::views::pairwise) {
      Kokkos::parallel_for(
          label, Kokkos::RangePolicy<ExecutionSpace>(first, last), KOKKOS_LAMBDA(Offset chunk) {
            std::array<T, std::size_t{MaxSize} * (MaxSize + 1)> scratch;
            for (Offset k = chunks[chunk].begin; k < chunks[chunk].end; ++k) {
              scatter.template assemble<What>(kernel.function, k, scratch.data());
            }
          });
    }
  }

  Matrix blank() const;
  void run(Matrix* a, Vector* b, const Job& job);
  void run_stages(std::optional<T*> matrix, std::optional<T*> vector, Memory memory, const Job& job);

  std::shared_ptr<const detail::CellPlan> plan_;
  Mirror mirror_;
  std::vector<T> scratch_;
  /// Those of the matrix and then those of the vector, in each kind of memory.
  std::array<std::shared_ptr<std::byte>, 2> ghost_rows_;
};

}  // namespace partita
