// Meshes. libapio takes the lengths of their arrays on trust, so those are checked here.
#include <map>

#include "outcome.hpp"
#include "streams.hpp"

namespace apio::fortran {
namespace {

// Null for a layout that libapio will refuse before it reads an array.
const Layout* find_box(const Stream& stream, const apio_layout* layout) {
  const Layout* known = stream.find(layout);
  return known != nullptr && !known->global_shape.empty() ? known : nullptr;
}

const Layout* find_list(const Stream& stream, const apio_layout* layout) {
  const Layout* known = stream.find(layout);
  return known != nullptr && known->global_shape.empty() ? known : nullptr;
}

void require_size(std::size_t size, std::int64_t wanted, const char* name, const char* each) {
  if (static_cast<std::int64_t>(size) != wanted) {
    refuse("{} has {} entries, and needs {}: one for each {}", name, size, wanted, each);
  }
}

void check_points(const CFI_cdesc_t* coordinates, const Layout& points) {
  const Axes shape = {coordinates->dim[0].extent, coordinates->dim[1].extent};
  if ((shape[0] != 2 && shape[0] != 3) || shape[1] != points.memory_shape[0]) {
    refuse("coordinates has shape {0}, and needs (2, {1}) or (3, {1})", describe(shape),
           points.memory_shape[0]);
  }
}

// Makes the corners count from 0, but not the count that leads a polygon's.
void renumber(Axes& corners, const std::vector<int>& shapes, std::int64_t points) {
  const std::map<int, std::int64_t> corner_counts = {
      {APIO_VERTEX, 1}, {APIO_LINE, 2},    {APIO_TRIANGLE, 3}, {APIO_QUAD, 4},
      {APIO_TETRA, 4},  {APIO_PYRAMID, 5}, {APIO_WEDGE, 6},    {APIO_HEXAHEDRON, 8}};
  std::size_t used = 0;
  for (std::size_t cell = 1; cell <= shapes.size(); ++cell) {
    const auto next = [&]() -> std::int64_t& {
      if (used == corners.size()) refuse("corners has {} entries, and ends in cell {}", used, cell);
      return corners[used++];
    };
    const int shape = shapes[cell - 1];
    if (shape != APIO_POLYGON && corner_counts.count(shape) == 0) {
      refuse("shapes({}) is {}, which is none of APIO_VERTEX to APIO_PYRAMID", cell, shape);
    }
    const std::int64_t count = shape == APIO_POLYGON ? next() : corner_counts.at(shape);
    for (std::int64_t i = 0; i < count; ++i) {
      std::int64_t& corner = next();
      if (corner < 1 || corner > points) {
        refuse("corners({}) is {}, but this rank's points are 1:{}", used, corner, points);
      }
      --corner;
    }
  }
  if (used != corners.size()) {
    refuse("corners has {} entries, but the cells have {}", corners.size(), used);
  }
}

// A rank with no points has no array that could be left out, so it is given no axes either.
int axes_of(const CFI_cdesc_t* coordinates, bool sound) {
  return sound ? static_cast<int>(coordinates->dim[0].extent) : 0;
}

}  // namespace

extern "C" {

int shim_uniform_mesh(apio_stream* const* handle, apio_layout* const* layout, int center,
                      const CFI_cdesc_t* origin, const CFI_cdesc_t* spacing) noexcept {
  Stream& stream = stream_of(handle);
  const auto origins = in_c_order(copy_of<double>(origin));
  const auto spacings = in_c_order(copy_of<double>(spacing));
  const auto check = [&] {
    if (const Layout* box = find_box(stream, *layout)) {
      const auto axes = static_cast<std::int64_t>(box->global_shape.size());
      require_size(origins.size(), axes, "origin", "dimension");
      require_size(spacings.size(), axes, "spacing", "dimension");
    }
  };
  return stream.collective(check, [&](bool sound) {
    return apio_uniform_mesh(*handle, *layout, static_cast<apio_center>(center),
                             sound ? origins.data() : nullptr, spacings.data());
  });
}

int shim_rectilinear_mesh(apio_stream* const* handle, apio_layout* const* layout, int center,
                          const CFI_cdesc_t* x, const CFI_cdesc_t* y,
                          const CFI_cdesc_t* z) noexcept {
  Stream& stream = stream_of(handle);
  std::vector<std::vector<double>> axes;
  std::vector<const double*> starts;
  for (const CFI_cdesc_t* given : {x, y, z}) {
    if (given != nullptr) starts.push_back(axes.emplace_back(copy_of<double>(given)).data());
  }
  const auto check = [&] {
    const Layout* box = find_box(stream, *layout);
    if (box == nullptr || (center != APIO_CELLS && center != APIO_POINTS)) return;
    if (axes.size() != box->global_shape.size()) {
      refuse("there are coordinates for {} dimensions, but the layout has {}", axes.size(),
             box->global_shape.size());
    }
    const char* const names[] = {"x", "y", "z"};
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      require_size(axes[axis].size(), box->global_shape[axis] + (center == APIO_CELLS ? 1 : 0),
                   names[axis], "point of the global grid");
    }
  };
  return stream.collective(check, [&](bool sound) {
    return apio_rectilinear_mesh(*handle, *layout, static_cast<apio_center>(center),
                                 sound ? in_c_order(starts).data() : nullptr);
  });
}

int shim_mesh_of_points(apio_stream* const* handle, apio_layout* const* points,
                        const CFI_cdesc_t* coordinates) noexcept {
  Stream& stream = stream_of(handle);
  const auto check = [&] {
    if (const Layout* list = find_list(stream, *points)) check_points(coordinates, *list);
  };
  return stream.collective(check, [&](bool sound) {
    return apio_unstructured_mesh(*handle, *points, axes_of(coordinates, sound),
                                  copy_of<double>(coordinates).data(), nullptr, nullptr, nullptr);
  });
}

int shim_mesh_of_cells(apio_stream* const* handle, apio_layout* const* points,
                       const CFI_cdesc_t* coordinates, apio_layout* const* cells,
                       const CFI_cdesc_t* shapes, const CFI_cdesc_t* corners) noexcept {
  Stream& stream = stream_of(handle);
  const auto kinds = copy_of<int>(shapes);
  Axes indices = copy_of<std::int64_t>(corners);
  const auto check = [&] {
    // To libapio that would mean a mesh of points alone.
    if (*cells == nullptr) refuse("the layout of the cells is not made, or is freed");
    const Layout* point_list = find_list(stream, *points);
    const Layout* cell_list = find_list(stream, *cells);
    if (point_list == nullptr || cell_list == nullptr) return;
    check_points(coordinates, *point_list);
    require_size(kinds.size(), cell_list->memory_shape[0], "shapes", "cell");
    renumber(indices, kinds, point_list->memory_shape[0]);
  };
  return stream.collective(check, [&](bool sound) {
    return apio_unstructured_mesh(*handle, *points, axes_of(coordinates, sound),
                                  copy_of<double>(coordinates).data(), *cells, kinds.data(),
                                  indices.data());
  });
}
}

}  // namespace apio::fortran
