// The calls that describe a mesh: their checks, and what they store.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fields/field.hpp"
#include "format/mesh.hpp"
#include "mpi/team.hpp"

namespace apio::runtime {

// This rank's consecutive entries of one field of a stored mesh.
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
  std::vector<MeshField> fields;                      // Until they are stored.
  std::vector<std::vector<double>> coordinates = {};  // For format::Layout, on the root.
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

// Local. The mesh of `layout` whose points are in `name`: the field `first`, or a vector that
// starts with it. `axes` is how many coordinates that has for a point.
format::Mesh mesh_of_positions(const Layout& layout, const std::string& name, const Field& first,
                               int axes);

}  // namespace apio::runtime
