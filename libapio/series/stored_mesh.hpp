// Finding a snapshot's stored mesh, and reading a grid's coordinates.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "format/reader.hpp"

namespace apio::series {

// The mesh's directory, from that of a series. The snapshots of a branch left their meshes in the
// series that they came from.
std::string find_mesh(const storage::Path& directory, std::uint64_t id);

// The coordinates of a grid's points along one axis. `stored` is asked only if the snapshot does
// not have them.
std::vector<double> grid_axis(const format::Layout& layout, std::size_t axis,
                              const std::function<format::Reader&()>& stored);

}  // namespace apio::series
