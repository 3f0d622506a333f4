// Where the entries of a layout lie in space. For viewers, and for a restore to compare.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

namespace apio::format {

constexpr std::size_t most_mesh_axes = 3;

// The last two have nothing but `positions`: a grid, and points with no cells between them.
enum class MeshKind : std::uint8_t { uniform, rectilinear, unstructured, curvilinear, scattered };

struct Mesh {
  MeshKind kind = MeshKind::uniform;
  bool on_points = false;
  bool moves = false;  // The fields on it have had another mesh in this series.

  // Of a uniform mesh, for each axis of the layout.
  std::vector<double> origin;
  std::vector<double> spacing;

  // The field or vector that has the points' coordinates in each snapshot, if one does.
  std::string positions;

  // A rectilinear or unstructured mesh is stored as a snapshot, in a directory named after this
  // hash of it.
  std::uint64_t id = 0;

  // Of a rectilinear mesh: how thick its cells are drawn along an axis that it lacks.
  double depth = 1;

  // Of an unstructured mesh. `topology` is the length of that field.
  std::int64_t points = 0;
  std::int64_t cells = 0;
  std::int64_t topology = 0;

  // Whether it was described with the very same numbers.
  bool same_as(const Mesh& other) const {
    return kind == other.kind && on_points == other.on_points && origin == other.origin &&
           spacing == other.spacing && id == other.id && positions == other.positions;
  }
  bool has_axes() const { return kind == MeshKind::uniform || kind == MeshKind::rectilinear; }
};

// The path is relative to the stream's directory.
inline std::string mesh_directory(std::uint64_t id) {
  return fmt::format("meshes/{:016x}", id);
}

// A stored rectilinear mesh has a field for each axis, and an unstructured one the two below.
inline std::string axis_field(std::size_t axis) {
  return fmt::format("axis-{}", axis);
}
constexpr const char* points_field = "points";      // f64, with three components.
constexpr const char* topology_field = "topology";  // i64, as XDMF's Mixed.

}  // namespace apio::format
