#pragma once

#include <partita/solvers/operator.hpp>
#include <partita/solvers/solve_result.hpp>

namespace partita {

/// Solves `A x = b` by conjugate gradients, for a Hermitian definite `A` and preconditioner. Returns `x`
/// consistent, whatever the reason. Collective.
template <Scalar T>
SolveResult cg(OperatorArgument<T> a, const PartitionedVector<T>& b, PartitionedVector<T>& x,
               OperatorArgument<T> preconditioner = Identity{}, const SolveOptions& options = {});

}  // namespace partita
