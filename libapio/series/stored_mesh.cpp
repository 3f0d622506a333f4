#include "series/stored_mesh.hpp"

#include "format/grid.hpp"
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
  if (format::knows_grid(layout)) return format::grid_points(layout, axis);
  const std::int64_t count = format::shape_of_points(layout)[axis];
  std::vector<double> coordinates(static_cast<std::size_t>(count));
  format::Reader& reader = stored();
  const std::size_t index =
      reader.mesh_field(format::axis_field(axis), format::Type::f64, 1, count);
  reader.read_packed(index, {{0}, {count}}, coordinates.data());
  return coordinates;
}

}  // namespace apio::series
