#include "format/grid.hpp"

namespace apio::format {

bool knows_grid(const Layout& layout) {
  return layout.mesh && (layout.mesh->kind == MeshKind::uniform || !layout.coordinates.empty());
}

double grid_point(const Layout& layout, std::size_t axis, std::int64_t index) {
  const Mesh& mesh = *layout.mesh;
  if (mesh.kind != MeshKind::uniform) return layout.coordinates[axis][index];
  return mesh.origin[axis] + static_cast<double>(index) * mesh.spacing[axis];
}

std::vector<double> grid_points(const Layout& layout, std::size_t axis) {
  std::vector<double> points(static_cast<std::size_t>(shape_of_points(layout)[axis]));
  for (std::size_t i = 0; i < points.size(); ++i)
    points[i] = grid_point(layout, axis, static_cast<std::int64_t>(i));
  return points;
}

std::vector<double> entry_coordinates(const Mesh& mesh, std::vector<double> points) {
  if (mesh.on_points) return points;
  for (std::size_t i = 1; i < points.size(); ++i) points[i - 1] = points[i - 1] / 2 + points[i] / 2;
  points.pop_back();
  return points;
}

base::Shape shape_of_points(const Layout& layout) {
  if (layout.mesh->kind == MeshKind::unstructured) return {layout.mesh->points};
  base::Shape shape = layout.shape;
  for (std::int64_t& length : shape) length += layout.mesh->on_points ? 0 : 1;
  return shape;
}

std::vector<std::size_t> position_arrays(const Schema& schema, const Layout& layout) {
  if (!layout.mesh || layout.mesh->positions.empty()) return {};
  std::vector<std::size_t> arrays;
  if (const auto field = schema.find_field(layout.mesh->positions)) arrays = {*field};
  for (const Vector& vector : schema.vectors) {
    if (vector.name == layout.mesh->positions) arrays = schema.arrays_of(vector);
  }
  if (arrays.empty()) return {};
  const std::size_t axes = arrays.size() * schema.arrays[arrays[0]].components;
  const Layout& points = schema.layout_of(arrays[0]);
  if (axes < 2 || axes > most_mesh_axes || points.sparse() ||
      points.shape != shape_of_points(layout))
    return {};
  return arrays;
}

}  // namespace apio::format
