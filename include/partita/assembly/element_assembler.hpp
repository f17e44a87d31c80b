#pragma once

#include <partita/assembly/detail/cell_scatter.hpp>
#include <partita/sparse/partitioned_sparse_matrix.hpp>

namespace partita {

/// See `on_threads`.
template <class F> struct OnThreads {
  F function;
};

/// Marks an element function as safe to call from several host threads at once.
template <class F> OnThreads<F> on_threads(F function) { return {std::move(function)}; }

/// See `in_kernel`.
template <int MaxSize, class F> struct InKernel : OnThreads<F> {};

/// Marks an element function to run in Kokkos's default space, such as a GPU, for cells of up to `MaxSize` dofs.
template <int MaxSize, class F> InKernel<MaxSize, F> in_kernel(F function) { return {on_threads(std::move(function))}; }

namespace detail {
template <class F> inline constexpr int kernel_size = 0;
template <int MaxSize, class F> inline constexpr int kernel_size<InKernel<MaxSize, F>> = MaxSize;

template <class F> inline constexpr bool is_thread_safe = kernel_size<F> > 0;
template <class F> inline constexpr bool is_thread_safe<OnThreads<F>> = true;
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
/// once per own cell, in no set order, on the calling thread unless it is wrapped by `on_threads` or `in_kernel`.
template <Scalar T> class ElementAssembler {
public:
  using Matrix = PartitionedSparseMatrix<T>;
  using Vector = PartitionedVector<T>;

  /// All sets must have the same row partition, and the same column partition. Collective.
  explicit ElementAssembler(const std::vector<Coupling>& sets, Mirror mirror = Mirror::none);
  explicit ElementAssembler(const CellDofs& cells, Mirror mirror = Mirror::none)
      : ElementAssembler(std::vector{Coupling(cells)}, mirror) {}

  LinearSystem<T> assemble(const auto&... functions) {
    LinearSystem<T> system{.matrix = blank(), .vector = Vector(plan_->structure.rows)};
    refill(system.matrix, system.vector, functions...);
    return system;
  }
  Matrix assemble_matrix(const auto&... functions) {
    Matrix a = blank();
    refill_matrix(a, functions...);
    return a;
  }
  Vector assemble_vector(const auto&... functions) {
    Vector b(plan_->structure.rows);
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
    /// For each set.
    std::span<const bool> is_thread_safe;
    int kernel_size;
    /// Assembles some cells of a stage, given room for one element.
    std::function<void(const Scatter&, Range cells, T* scratch)> run;
  };

  template <detail::Outputs What, class... F> void run(Matrix* a, Vector* b, const F&... functions) {
    static_assert(((detail::kernel_size<F> == 0) && ...) || ((detail::kernel_size<F> > 0) && ...),
                  "Either all of a call's element functions run in kernels, or none.");
    const auto run_set = [&](const Scatter& scatter, Range cells, T* scratch) {
      std::size_t set = 0;
      ((set++ == scatter.stage.set ? run_cells<What>(functions, scatter, cells, scratch) : void()), ...);
    };
    run(a, b,
        {.is_thread_safe = std::array{detail::is_thread_safe<F>...},
         .kernel_size = std::min({detail::kernel_size<F>...}),
         .run = std::cref(run_set)});
  }

  template <detail::Outputs What, class F>
  static void run_cells(const F& function, const Scatter scatter, Range cells, [[maybe_unused]] T* scratch) {
    if constexpr (on_gpu && detail::kernel_size<F> > 0) {
      for_each_index(
          "partita::assemble_cells", cells.size(), KOKKOS_LAMBDA(Offset k) {
            std::array<T, std::size_t{detail::kernel_size<F>} * (detail::kernel_size<F> + 1)> element;
            scatter.template assemble<What>(function.function, scatter.order[cells.begin + k], element.data());
          });
    } else if constexpr (detail::is_thread_safe<F>) {
      run_cells<What>(function.function, scatter, cells, scratch);
    } else {
      for (Offset k = cells.begin; k < cells.end; ++k) {
        scatter.template assemble<What>(function, k, scratch);
      }
    }
  }

  Matrix blank() const;
  void run(Matrix* a, Vector* b, const Job& job);
  void run_stages(std::optional<T*> matrix, std::optional<T*> vector, Memory memory, const Job& job);
  void run_stage(std::size_t stage, Scatter scatter, Memory memory, const Job& job);

  std::shared_ptr<const detail::CellPlan> plan_;
  Mirror mirror_;
  /// Room for one element on each thread.
  std::vector<std::vector<T>> scratch_;
  /// Those of the matrix and then those of the vector, in each kind of memory.
  std::array<std::shared_ptr<std::byte>, 2> ghost_rows_;
};

}  // namespace partita
