#include "series/stored_mesh.hpp"

#include "series/listing.hpp"

namespace apio::series {

std::string find_mesh(const storage::Path& directory, std::uint64_t id) {
  std::string up;
  const auto has = [&](std::string_view name) {
    return storage::exists(directory / fmt::format("{}{}", up, name));
  };
  // "/" is its own parent, so the depth needs a bound.
  constexpr std::size_t longest = 2048;
  while (up.size() < longest && !has(format::mesh_directory(id)) && has(branch_record_name))
    up += "../../";
  return up + format::mesh_directory(id);
}

std::vector<double> grid_axis(const format::Layout& layout, std::size_t axis,
                              const std::function<format::Reader&()>& stored) {
  const format::Mesh& mesh = *layout.mesh;
  const std::int64_t count = layout.shape[axis] + (mesh.on_points ? 0 : 1);
  std::vector<double> coordinates(static_cast<std::size_t>(count));
  if (mesh.kind == format::MeshKind::uniform) {
    for (std::size_t i = 0; i < coordinates.size(); ++i) {
      coordinates[i] = mesh.origin[axis] + static_cast<double>(i) * mesh.spacing[axis];
    }
    return coordinates;
  }
  format::Reader& reader = stored();
  const std::size_t index =
      reader.mesh_field(format::axis_field(axis), format::Type::f64, 1, count);
  reader.read_packed(index, {{0}, {count}}, coordinates.data());
  return coordinates;
}

}  // namespace apio::series
