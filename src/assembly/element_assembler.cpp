#include <partita/assembly/element_assembler.hpp>

#include <partita/core/profile.hpp>

#include <atomic>

namespace partita {

template <Scalar T>
ElementAssembler<T>::ElementAssembler(const std::vector<Coupling>& sets, Mirror mirror)
    : plan_(std::make_shared<detail::CellPlan>(sets)), mirror_(mirror) {
  agree(plan_->structure.rows.comm(), [&] {
    const auto is_square = [](const Coupling& set) {
      return set.rows.nodes().host.data() == set.columns.nodes().host.data() &&
             set.rows.partition().block_size() == set.columns.partition().block_size();
    };
    if (mirror != Mirror::none && !std::ranges::all_of(sets, is_square)) {
      throw LocalError("only element matrices whose rows and columns are the same dofs can be mirrored");
    }
    // The spare entries keep the threads' elements in different cache lines.
    scratch_.assign(available_threads(),
                    std::vector<T>(Offset{plan_->largest_element} * (plan_->largest_element + 1) + 32));
  });
}

template <Scalar T> PartitionedSparseMatrix<T> ElementAssembler<T>::blank() const {
  return agree(plan_->structure.rows.comm(), [&] { return Matrix::blank(plan_->structure); });
}

template <Scalar T> void ElementAssembler<T>::run(Matrix* a, Vector* b, const Job& job) {
  const Phase phase("element assembly");
  if (job.is_thread_safe.size() != plan_->set_count) {
    throw Error("{} element functions were given for {} sets of cells", job.is_thread_safe.size(), plan_->set_count);
  }
  if (job.kernel_size > 0 && job.kernel_size < plan_->largest_element) {
    throw Error("a cell has {} dofs, too many for in_kernel<{}>", plan_->largest_element, job.kernel_size);
  }
  if (b != nullptr) {
    require_same_own_ids(plan_->structure.rows, "the assembler's rows", b->partition(), "the vector");
  }
  const Memory memory = job.kernel_size > 0 ? Memory::device : Memory::host;
  const auto fill = [&](std::optional<T*> matrix) {
    if (b == nullptr) {
      run_stages(matrix, std::nullopt, memory, job);
    } else {
      overwrite_from(memory, b->mutable_own(), [&](T* vector) { run_stages(matrix, vector, memory, job); });
    }
  };
  if (a == nullptr) {
    fill(std::nullopt);
    return;
  }
  require_same_own_ids(plan_->structure.rows, "the assembler's rows", a->rows(), "the matrix's");
  if (a->structure() != plan_->structure) {
    throw LocalError("this matrix does not have the assembler's pattern");
  }
  a->write_values([&](View<T> values) { overwrite_from(memory, values, fill); });
}

template <Scalar T>
void ElementAssembler<T>::run_stages(std::optional<T*> matrix, std::optional<T*> vector, Memory memory,
                                     const Job& job) {
  const detail::CellPlan& plan = *plan_;
  const auto& [rows, columns, pattern] = plan.structure;
  const BlockShape block{.rows = rows.block_size(), .columns = columns.block_size()};
  const Offset ghost_entries = (plan.offsets.host.span().back() - pattern.size()) * block.size();
  std::shared_ptr<std::byte>& ghosts = ghost_rows_.at(std::to_underlying(memory));
  if (!ghosts) {
    ghosts = detail::allocate("ghost rows", (ghost_entries + rows.ghost_size()) * sizeof(T), memory);
  }
  const auto zeroed = [&](T* values, Offset count) {
    for_each_index("partita::zero", memory, count, KOKKOS_LAMBDA(Offset k) { values[k] = T{}; });
    return std::span(values, count);
  };
  const auto flow = [&](T* own, Offset own_count, Offset first_ghost, Offset ghost_count, int width) {
    return Flow{.from = {zeroed(reinterpret_cast<T*>(ghosts.get()) + first_ghost, ghost_count), memory, width, ghosts},
                .to = {zeroed(own, own_count), memory, width, nullptr}};
  };
  const auto matrix_flow = matrix.transform(
      [&](T* own) { return flow(own, pattern.size() * block.size(), 0, ghost_entries, block.size()); });
  const auto vector_flow = vector.transform(
      [&](T* own) { return flow(own, rows.own_size(), ghost_entries, rows.ghost_size(), block.rows); });
  T* const ghost_values = reinterpret_cast<T*>(ghosts.get());
  const Scatter scatter{.stage = {},
                        .cells = plan.cells.in(memory),
                        .row_nodes = plan.row_nodes.in(memory),
                        .short_positions = plan.short_positions.in(memory),
                        .long_positions = plan.long_positions.in(memory),
                        .offsets = plan.offsets.in(memory),
                        .own_rows = pattern.rows(),
                        .block = block,
                        .mirror = mirror_,
                        .matrix = {.own = matrix.value_or(nullptr), .ghosts = ghost_values},
                        .vector = {.own = vector.value_or(nullptr), .ghosts = ghost_values + ghost_entries}};

  for (std::size_t stage = 0; stage < plan.border_stages; ++stage) {
    run_stage(stage, scatter, memory, job);
  }
  Pending matrix_rows = matrix_flow ? plan.delivery.value().begin_reduce({&*matrix_flow, 1}, Op::sum) : Pending();
  Pending vector_rows = vector_flow ? rows.forest().begin_reduce({&*vector_flow, 1}, Op::sum) : Pending();
  for (std::size_t stage = plan.border_stages; stage < plan.stages.size(); ++stage) {
    run_stage(stage, scatter, memory, job);
  }
  matrix_rows.wait();
  vector_rows.wait();
}

template <Scalar T>
void ElementAssembler<T>::run_stage(std::size_t stage, Scatter scatter, Memory memory, const Job& job) {
  scatter.stage = plan_->stages[stage];
  const Offset count = scatter.stage.cells.size();
  const int threads =
      std::min(thread_count(count * scatter.stage.rows * scatter.stage.columns), static_cast<int>(scratch_.size()));
  if (memory == Memory::host && (threads == 1 || !job.is_thread_safe[scatter.stage.set])) {
    job.run(scatter, {.end = count}, scratch_.front().data());
    return;
  }
  const auto& [chunk_size, round_starts, chunks] = plan_->colouring(stage, memory);
  scatter.order = chunks.device.data();
  for (const auto [first, last] : round_starts | std::views::pairwise) {
    if (memory != Memory::host) {
      job.run(scatter, {.begin = first, .end = last}, nullptr);
      continue;
    }
    std::atomic<Offset> next = first;
    for_each_part("partita::assemble_cells", threads, [&](int thread) {
      for (Offset k = next++; k < last; k = next++) {
        const Offset begin = chunks.host[k] * chunk_size;
        job.run(scatter, {.begin = begin, .end = std::min(begin + chunk_size, count)}, scratch_[thread].data());
      }
    });
  }
}

#define PARTITA_INSTANTIATE(T) template class ElementAssembler<T>;
PARTITA_FOR_EACH_SCALAR(PARTITA_INSTANTIATE)

}  // namespace partita
