#pragma once

#include <partita/sparse/partitioned_sparse_matrix.hpp>
#include <partita/vector/norms.hpp>

#include <functional>

namespace partita {

/// A matrix, a preconditioner or any other linear map: `a.apply(x, y)` sets `y`'s own entries. Collective.
template <class A, class T>
concept LinearOperator =
    requires(const A& a, const PartitionedVector<T>& x, PartitionedVector<T>& y) { a.apply(x, y); };

template <Scalar T> class Jacobi;

/// No preconditioner.
struct Identity {
  template <Scalar T> void apply(const PartitionedVector<T>& x, PartitionedVector<T>& y) const { copy(x, y); }
};

/// Refers to any operator, so that solvers are compiled once. It passes on the shortcuts that they fuse.
template <Scalar T> class OperatorRef {
public:
  using Vector = PartitionedVector<T>;

  template <LinearOperator<T> A>
    requires(!std::same_as<A, OperatorRef>)
  explicit(false) OperatorRef(const A& a)
      : object_(&a), apply_(apply_as<A>), apply_and_dot_(apply_and_dot_as<A>), is_identity_(std::same_as<A, Identity>) {
    if constexpr (std::same_as<A, Jacobi<T>>) {
      scaling_ = &a.scaling();
    }
  }

  void apply(const Vector& x, Vector& y) const { apply_(object_, x, y); }
  /// `y = A x`. Returns the real part of `dot(x, y)`. Collective.
  double apply_and_dot(const Vector& x, Vector& y) const { return apply_and_dot_(object_, x, y); }
  bool is_identity() const { return is_identity_; }
  /// If the operator only multiplies entry by entry, the factors.
  const Vector* scaling() const { return scaling_; }

private:
  template <class A> static void apply_as(const void* a, const Vector& x, Vector& y) {
    static_cast<const A*>(a)->apply(x, y);
  }

  template <class A> static double apply_and_dot_as(const void* object, const Vector& x, Vector& y) {
    const A& a = *static_cast<const A*>(object);
    if constexpr (requires { a.apply_and_dot(x, y); }) {
      return a.apply_and_dot(x, y);
    } else {
      a.apply(x, y);
      return std::real(dot(x, y));
    }
  }

  const void* object_;
  void (*apply_)(const void*, const Vector&, Vector&);
  double (*apply_and_dot_)(const void*, const Vector&, Vector&);
  bool is_identity_;
  const Vector* scaling_ = nullptr;
};

/// Any operator as a value. Copies share it.
template <Scalar T> class Operator {
public:
  using Vector = PartitionedVector<T>;

  template <LinearOperator<T> A>
    requires(!std::derived_from<A, Operator>)
  explicit(false) Operator(A a)
      : object_(std::make_shared<const A>(std::move(a))), reference_(*static_cast<const A*>(object_.get())) {}

  /// From `std::ref(a)`, it refers to `a` instead, and so sees it refreshed.
  template <LinearOperator<T> A> explicit(false) Operator(std::reference_wrapper<A> a) : reference_(a.get()) {}

  /// Collective.
  void apply(const Vector& x, Vector& y) const { reference_.apply(x, y); }
  OperatorRef<T> reference() const { return reference_; }

private:
  std::shared_ptr<const void> object_;
  OperatorRef<T> reference_;
};

/// An operator argument, which takes its scalar type from the vectors.
template <class T> using OperatorArgument = std::type_identity_t<OperatorRef<T>>;

}  // namespace partita
