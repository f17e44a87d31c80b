#pragma once

#include <partita/solvers/operator.hpp>
#include <partita/solvers/solve_options.hpp>
#include <partita/solvers/solve_result.hpp>

namespace partita {

/// A Krylov method. Called as `cg(A, b, x, preconditioner, options)`, it solves `A x = b`, and returns `x`
/// consistent whatever the reason for stopping. Collective.
struct Method {
  enum class Kind : std::uint8_t { cg, pipelined_cg, minres, gmres, fgmres, bicgstab };

  template <Scalar T>
  SolveResult operator()(OperatorArgument<T> a, const PartitionedVector<T>& b, PartitionedVector<T>& x,
                         OperatorArgument<T> preconditioner = Identity{}, const OptionsArgument<T>& options = {}) const;

  Kind kind;
  std::string_view name;
};

/// For a Hermitian definite operator and preconditioner.
inline constexpr Method cg{.kind = Method::Kind::cg, .name = "cg"};
/// The same with one reduction per iteration, which overlaps the product and the preconditioner.
inline constexpr Method pipelined_cg{.kind = Method::Kind::pipelined_cg, .name = "pipecg"};
/// For a Hermitian operator and a positive definite preconditioner.
inline constexpr Method minres{.kind = Method::Kind::minres, .name = "minres"};
/// For any operator. It is restarted, and preconditioned from the right.
inline constexpr Method gmres{.kind = Method::Kind::gmres, .name = "gmres"};
/// The same with twice the vectors, for a preconditioner that varies, such as an inner solve.
inline constexpr Method fgmres{.kind = Method::Kind::fgmres, .name = "fgmres"};
/// For any operator, in little memory. An iteration takes two products.
inline constexpr Method bicgstab{.kind = Method::Kind::bicgstab, .name = "bicgstab"};

inline constexpr std::array methods{cg, pipelined_cg, minres, gmres, fgmres, bicgstab};

}  // namespace partita
