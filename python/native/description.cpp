#include "description.hpp"

#include <nanobind/stl/vector.h>

#include <filesystem>
#include <optional>

#include "errors.hpp"
#include "format/grid.hpp"
#include "format/names.hpp"
#include "series/stored_mesh.hpp"

namespace apio::python {
namespace {

// A deep level may have more cells along an axis than memory has room for coordinates.
constexpr std::int64_t longest_axis = std::int64_t{1} << 24;

template <class Number>
nb::bytes bytes_of(const std::vector<Number>& numbers) {
  return nb::bytes(numbers.data(), numbers.size() * sizeof(Number));
}

template <class Items, class Convert>
nb::list list_of(const Items& items, const Convert& convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return list;
}

nb::list coordinates_of(const format::Layout& layout, const std::string& snapshot) {
  nb::list axes;
  if (!layout.mesh || !layout.mesh->has_axes()) return axes;
  if (*std::max_element(layout.shape.begin(), layout.shape.end()) > longest_axis) return axes;
  // A snapshot that was copied without its mesh still has its fields.
  if (!format::knows_grid(layout) && !storage::exists(mesh_file(snapshot, layout.mesh->id)))
    return axes;
  std::optional<format::Reader> stored;
  const auto open = [&]() -> format::Reader& {
    return stored ? *stored : stored.emplace(mesh_file(snapshot, layout.mesh->id));
  };
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    axes.append(
        bytes_of(format::entry_coordinates(*layout.mesh, series::grid_axis(layout, axis, open))));
  }
  return axes;
}

nb::dict describe_layout(const format::Layout& layout, const std::string& snapshot) {
  const format::Mesh mesh = layout.mesh.value_or(format::Mesh());
  const bool unstructured = mesh.kind == format::MeshKind::unstructured;
  nb::dict all;
  all["kind"] = text(name_of(layout.kind));
  all["shape"] = layout.shape;
  all["level"] = layout.level;
  all["refinement"] = layout.refinement;
  all["coordinates"] = coordinates_of(layout, snapshot);
  all["center"] = !layout.mesh ? "" : mesh.on_points ? "points" : "cells";
  all["positions"] = text(mesh.positions);
  all["mesh_file"] = text(unstructured ? mesh_file(snapshot, mesh.id) : "");
  all["mesh_points"] = mesh.points;
  all["mesh_topology"] = mesh.topology;
  return all;
}

}  // namespace

std::string mesh_file(const std::string& snapshot, std::uint64_t id) {
  const storage::Path directory = std::filesystem::canonical(snapshot).parent_path();
  return (directory / series::find_mesh(directory, id) / format::snapshot_name(0)).text();
}

nb::dict describe(const format::Reader& reader) {
  const format::Schema& schema = reader.schema();
  nb::dict all;
  all["layouts"] = list_of(
      schema.layouts, [&](const auto& layout) { return describe_layout(layout, reader.path()); });
  all["arrays"] = list_of(schema.arrays, [](const format::Array& array) {
    return nb::make_tuple(text(array.name), static_cast<int>(array.type), array.components,
                          array.layout, list_of(array.component_names, text));
  });
  all["values"] = list_of(schema.values, [](const format::Value& value) {
    return nb::make_tuple(text(value.name), static_cast<int>(value.type), value.count);
  });
  all["vectors"] = list_of(schema.vectors, [](const format::Vector& vector) {
    return nb::make_tuple(text(vector.name), list_of(vector.fields, text));
  });
  all["attributes"] = list_of(schema.attributes, [](const format::Attribute& attribute) {
    return nb::make_tuple(text(attribute.owner), text(attribute.key),
                          attribute.type ? static_cast<int>(*attribute.type) : 0,
                          bytes_of(attribute.bytes));
  });
  return all;
}

}  // namespace apio::python
