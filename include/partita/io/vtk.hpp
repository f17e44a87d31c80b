#pragma once

#include <partita/assembly/mesh.hpp>

#include <filesystem>

namespace partita {

/// Values at a mesh's nodes. The vector's block size is the number of components.
struct NodalField {
  std::string name;
  std::reference_wrapper<const PartitionedVector<double>> values;
};

/// Raises an `Error` unless `write_vtk` takes this name.
void require_vtk_name(const std::filesystem::path& path);

/// Writes a mesh with its fields, and each cell's rank, for ParaView. All ranks write one seamless piece.
/// `name.vtu` is that piece; `name.pvtu` is an index, with the piece beside it as `name_0.vtu`. A field of two
/// components gets a third, so that it shows as a vector. Cells may also have a node on each edge, after their corners
/// and in the order of VTK. Collective.
void write_vtk(const std::filesystem::path& path, const Mesh& mesh, const std::vector<NodalField>& fields = {});

}  // namespace partita
