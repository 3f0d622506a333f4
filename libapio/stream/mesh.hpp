// The three calls that describe a mesh: their checks, and what they store.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "format/mesh.hpp"
#include "stream/layout.hpp"
#include "stream/options.hpp"
#include "stream/team.hpp"

namespace apio::stream {

// This rank's run of one field of a stored mesh.
struct MeshField {
  std::string name;
  format::Type type;
  int components;
  std::int64_t total;
  std::int64_t start;
  std::vector<std::byte> bytes;
};

struct DescribedMesh {
  format::Mesh mesh;
  std::vector<MeshField> fields;  // Until they are stored.
};

// The arguments of apio_unstructured_mesh.
struct UnstructuredArguments {
  const Layout* points;
  int ndims;
  const double* coordinates;
  const Layout* cells;
  const int* shapes;
  const std::int64_t* corners;
};

// All are collective.
DescribedMesh uniform_mesh(Team& team, const Layout& layout, int center, const double* origin,
                           const double* spacing);
DescribedMesh rectilinear_mesh(Team& team, const Layout& layout, int center,
                               const double* const* coordinates);
DescribedMesh unstructured_mesh(Team& team, const UnstructuredArguments& given);

// Commits the mesh below the directory of a stream, unless a sound copy is there.
void store_mesh(Team& team, const Options& options, const storage::Path& directory,
                DescribedMesh& described);

}  // namespace apio::stream
