#pragma once

#include "physics.hpp"

#include <partita/assembly/cell_values.hpp>
#include <partita/assembly/dirichlet.hpp>
#include <partita/assembly/element_assembler.hpp>
#include <partita/comm/collectives.hpp>
#include <partita/vector/norms.hpp>

namespace fem {

using partita::LocalId;
using Vector = partita::PartitionedVector<double>;

/// One boundary value problem on a mesh, which must outlive it. Every call is collective.
template <class Law> class Simulation {
public:
  static constexpr int d = Law::dimension;
  static constexpr int components = Law::components;
  using Value = KnownSolution<Law>::Value;

  /// A `known` solution replaces the constant `source`, and gives the boundary its values and fluxes.
  Simulation(const partita::Mesh& mesh, Law law, Value source, std::optional<KnownSolution<Law>> known)
      : mesh_(&mesh), dofs_(mesh.cells.with_components(components)), law_(std::move(law)), source_(std::move(source)),
        known_(std::move(known)) {}

  /// The system with the named groups fixed, or with none named, the whole boundary.
  partita::LinearSystem<double> assemble(std::span<const std::string> fixed_groups) const {
    auto system = partita::ElementAssembler<double>(dofs_, partita::Mirror::symmetric)
                      .assemble(partita::on_threads([&](LocalId index, auto& ke, auto& fe) {
                        with_cell<d>(*mesh_, index, [&](const auto& cell) {
                          law_.add_stiffness(cell, 1, ke);
                          cell.integrate([&](const auto& at) {
                            add_load(fe, at.values, at.weight * (known_ ? known_->source(at.position) : source_));
                          });
                        });
                      }));

    std::vector<LocalId> fixed_nodes;
    for (const std::string& group : fixed_groups) {
      fixed_nodes.append_range(mesh_->nodes_in(group));
    }
    if (fixed_groups.empty()) {
      fixed_nodes.assign_range(partita::boundary_of(*mesh_).facets.nodes().host);
    } else if (known_) {
      partita::axpy(1, boundary_fluxes(*known_), system.vector);
    }
    fix(fixed_nodes).apply(system.matrix, system.vector);
    return system;
  }

  /// The total area or volume.
  double measure() const {
    return integral([](LocalId, const auto&) { return 1; });
  }

  /// The known solution at the nodes.
  Vector exact() const {
    std::vector<double> own;
    for (LocalId node = 0; node < dofs_.partition().nodes().own_size(); ++node) {
      own.append_range(value_at(node));
    }
    return {dofs_.partition(), own};
  }

  double l2_error(const Vector& u) const {
    const partita::CellValues<double> values(dofs_, u);
    return std::sqrt(integral([&](LocalId cell, const auto& at) {
      return (values(cell).reshaped(components, at.values.size()).lazyProduct(at.values) -
              known_.value().value(at.position))
          .squaredNorm();
    }));
  }

private:
  template <int N> static void add_load(auto& fe, const Eigen::Vector<double, N>& shapes, const Value& load) {
    Eigen::Map<Eigen::Matrix<double, components, N>>(fe.data()) += load.lazyProduct(shapes.transpose());
  }

  Value value_at(LocalId node) const {
    return known_ ? known_->value(Position<d>::Map(mesh_->points[node].data())) : Value::Zero();
  }

  Vector boundary_fluxes(const KnownSolution<Law>& known) const {
    const partita::Boundary boundary = partita::boundary_of(*mesh_);
    return partita::ElementAssembler<double>(boundary.facets.with_components(components))
        .assemble_vector([&](LocalId facet, auto& fe) {
          integrate_facet<d>(*mesh_, boundary, facet,
                             [&](const Position<d>& x, const auto& shapes, const Position<d>& normal) {
                               add_load(fe, shapes, known.flux(x) * normal);
                             });
        });
  }

  partita::Dirichlet<double> fix(std::span<const LocalId> nodes) const {
    if (!partita::all_reduce(dofs_.partition().comm(), !nodes.empty(), partita::Op::max)) {
      throw partita::Error("no node is fixed, so the problem has no unique solution");
    }
    std::vector<LocalId> ids;
    std::vector<double> values;
    for (const LocalId node : nodes) {
      ids.append_range(std::views::iota(node * components, (node + 1) * components));
      values.append_range(value_at(node));
    }
    return {dofs_.partition(), std::move(ids), values};
  }

  double integral(const auto& integrand) const {
    double sum = 0;
    for (LocalId index = 0; index < dofs_.own_cell_count(); ++index) {
      with_cell<d>(*mesh_, index, [&](const auto& cell) {
        cell.integrate([&](const auto& at) { sum += at.weight * integrand(index, at); });
      });
    }
    return partita::all_reduce(dofs_.partition().comm(), sum, partita::Op::sum);
  }

  const partita::Mesh* mesh_;
  partita::CellDofs dofs_;
  Law law_;
  Value source_;
  std::optional<KnownSolution<Law>> known_;
};

}  // namespace fem
