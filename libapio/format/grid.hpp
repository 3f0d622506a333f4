// Where the entries of a layout lie, by what the snapshot itself says.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "format/schema.hpp"

namespace apio::format {

// Whether grid_points() can tell: the mesh is uniform, or the layout has its coordinates.
bool knows_grid(const Layout& layout);
// The coordinate of one of the grid's points along an axis, and of all.
double grid_point(const Layout& layout, std::size_t axis, std::int64_t index);
std::vector<double> grid_points(const Layout& layout, std::size_t axis);
// From those, the coordinates of the entries: the points themselves, or the cells' centres.
std::vector<double> entry_coordinates(const Mesh& mesh, std::vector<double> points);

// The arrays that have the coordinates of a layout's points, x first: one with two or three
// components, or one for each. Empty unless its mesh names some that fit it.
std::vector<std::size_t> position_arrays(const Schema& schema, const Layout& layout);
// The shape that they must have.
base::Shape shape_of_points(const Layout& layout);

}  // namespace apio::format
