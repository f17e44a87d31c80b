#pragma once

#include <partita/assembly/mesh.hpp>

#include <filesystem>

namespace partita {

/// Reads a Gmsh mesh of version 2.2 or 4.1, text or binary, and deals its cells of the highest dimension to
/// the ranks by coordinate bisection. Node keys are the file's tags, and groups its physical groups. Rank 0
/// parses the whole file. A bad file is an `Error` that names the place and the cause. Collective.
Mesh read_gmsh(const Communicator& comm, const std::filesystem::path& path);

}  // namespace partita
