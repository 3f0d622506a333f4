#include "fields/mesh.hpp"

#include <apio/apio.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/checksum.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;
using format::MeshKind;
using format::Type;

struct CellShape {
  int number;
  int corners;   // 0 for a polygon, whose count precedes its corners.
  int xdmf;      // XDMF's number for the shape.
  bool counted;  // Whether XDMF wants the count.
};

constexpr CellShape cell_shapes[] = {
    {APIO_VERTEX, 1, 1, true},    {APIO_LINE, 2, 2, true},   {APIO_POLYGON, 0, 3, true},
    {APIO_TRIANGLE, 3, 4, false}, {APIO_QUAD, 4, 5, false},  {APIO_TETRA, 4, 6, false},
    {APIO_PYRAMID, 5, 7, false},  {APIO_WEDGE, 6, 8, false}, {APIO_HEXAHEDRON, 8, 9, false}};
constexpr std::int64_t most_corners = 65536;

format::Mesh grid(MeshKind kind, const Layout& layout, int center) {
  if (layout.global.sparse()) {
    if (kind != MeshKind::uniform || center != APIO_CELLS) {
      fail(Code::argument, "a block layout takes only apio_uniform_mesh, with APIO_CELLS");
    }
  } else if (layout.global.kind != format::LayoutKind::box ||
             layout.global.shape.size() > format::most_mesh_axes) {
    fail(Code::argument, "a grid needs a box layout of 1 to {} axes", format::most_mesh_axes);
  }
  if (center != APIO_CELLS && center != APIO_POINTS) {
    fail(Code::argument, "center is {}, and must be APIO_CELLS or APIO_POINTS", center);
  }
  format::Mesh mesh;
  mesh.kind = kind;
  mesh.on_points = center == APIO_POINTS;
  return mesh;
}

template <class Number>
MeshField make_field(std::string name, int components, const Number* first, std::size_t count) {
  const auto* bytes = reinterpret_cast<const std::byte*>(first);
  return {std::move(name),
          std::is_integral_v<Number> ? Type::i64 : Type::f64,
          components,
          static_cast<std::int64_t>(count) / components,
          0,
          {bytes, bytes + count * sizeof(Number)}};
}

std::uint64_t hash(const std::vector<MeshField>& fields, std::uint64_t seed) {
  for (const MeshField& field : fields) {
    seed = base::checksum(field.name.data(), field.name.size(), seed);
    seed = base::checksum(field.bytes.data(), field.bytes.size(), seed);
  }
  return seed;
}

std::vector<double> read_points(const UnstructuredArguments& given) {
  if (given.ndims != 2 && given.ndims != 3) {
    fail(Code::argument, "ndims is {}, and must be 2 or 3", given.ndims);
  }
  const std::size_t count = given.points->cells();
  if (count > 0 && given.coordinates == nullptr) fail(Code::argument, "coordinates is NULL");
  std::vector<double> points(3 * count);
  const double* next = given.coordinates;
  for (std::size_t point = 0; point < count; ++point) {
    for (int axis = 0; axis < given.ndims; ++axis, ++next) {
      if (!std::isfinite(*next)) fail(Code::argument, "point {} has coordinate {}", point, *next);
      points[3 * point + axis] = *next;
    }
  }
  return points;
}

std::vector<std::int64_t> read_topology(const UnstructuredArguments& given) {
  const std::int64_t first = given.points->box().start[0];
  const std::int64_t points = given.points->box().count[0];
  std::vector<std::int64_t> topology;
  if (given.cells == nullptr) {
    if (given.shapes != nullptr || given.corners != nullptr) {
      fail(Code::argument, "cells is NULL, but shapes or corners is not");
    }
    for (std::int64_t i = 0; i < points; ++i) topology.insert(topology.end(), {1, 1, first + i});
    return topology;
  }
  if (given.cells->cells() > 0 && (given.shapes == nullptr || given.corners == nullptr)) {
    fail(Code::argument, "shapes or corners is NULL, but this rank has cells");
  }
  const std::int64_t* next = given.corners;
  for (std::size_t cell = 0; cell < given.cells->cells(); ++cell) {
    const auto* shape =
        std::find_if(std::begin(cell_shapes), std::end(cell_shapes),
                     [&](auto& known) { return known.number == given.shapes[cell]; });
    if (shape == std::end(cell_shapes)) {
      fail(Code::argument, "cell {} has shape {}, which is none of APIO_VERTEX to APIO_PYRAMID",
           cell, given.shapes[cell]);
    }
    const std::int64_t corners = shape->corners != 0 ? shape->corners : *next++;
    if (shape->corners == 0 && (corners < 3 || corners > most_corners)) {
      fail(Code::argument, "cell {} is a polygon of {} corners, and must have 3 to {}", cell,
           corners, most_corners);
    }
    topology.push_back(shape->xdmf);
    if (shape->counted) topology.push_back(corners);
    for (const std::int64_t* end = next + corners; next != end; ++next) {
      if (*next < 0 || *next >= points) {
        fail(Code::argument, "cell {} has point {} as a corner, but this rank has {} points", cell,
             *next, points);
      }
      topology.push_back(first + *next);
    }
  }
  return topology;
}

}  // namespace

DescribedMesh uniform_mesh(Team& team, const Layout& layout, int center, const double* origin,
                           const double* spacing) {
  format::Mesh mesh;
  team.together([&] {
    mesh = grid(MeshKind::uniform, layout, center);
    if (origin == nullptr || spacing == nullptr) {
      fail(Code::argument, "origin and spacing each need a number for the layout's {} axes",
           layout.global.shape.size());
    }
    for (std::size_t axis = 0; axis < layout.global.shape.size(); ++axis) {
      if (!std::isfinite(origin[axis]) || !std::isfinite(spacing[axis]) || spacing[axis] <= 0) {
        fail(Code::argument,
             "on {}, origin is {} and spacing is {}; both must be finite, and spacing above 0",
             format::describe_axis(axis, layout.global.shape.size()), origin[axis], spacing[axis]);
      }
      mesh.origin.push_back(origin[axis] + 0.0);  // Not -0, which would differ as text.
      mesh.spacing.push_back(spacing[axis]);
    }
  });
  team.require_same("the global grid", fmt::format("center {}, origin ({}), spacing ({})", center,
                                                   format::describe_axes(mesh.origin),
                                                   format::describe_axes(mesh.spacing)));
  return {mesh, {}};
}

DescribedMesh rectilinear_mesh(Team& team, const Layout& layout, int center,
                               const double* const* coordinates) {
  DescribedMesh made;
  team.together([&] {
    made.mesh = grid(MeshKind::rectilinear, layout, center);
    for (std::size_t axis = 0; axis < layout.global.shape.size(); ++axis) {
      const double* along = coordinates != nullptr ? coordinates[axis] : nullptr;
      const std::size_t count = layout.global.shape[axis] + (made.mesh.on_points ? 0 : 1);
      if (along == nullptr) {
        fail(Code::argument, "axis {} of {} needs a list of {} coordinates", axis,
             layout.global.shape.size(), count);
      }
      for (std::size_t i = 0; i < count; ++i) {
        if (std::isfinite(along[i]) && (i == 0 || along[i] > along[i - 1])) continue;
        fail(Code::argument, "{} needs {} finite, rising coordinates, but number {} is {}",
             format::describe_axis(axis, layout.global.shape.size()), count,
             format::shown_index(static_cast<std::int64_t>(i)), along[i]);
      }
      made.fields.push_back(make_field(format::axis_field(axis), 1, along, count));
      if (team.root() &&
          *std::max_element(layout.global.shape.begin(), layout.global.shape.end()) <=
              format::longest_stored_axis) {
        made.coordinates.emplace_back(along, along + count);
      }
      // In this order it cannot overflow.
      const auto points = static_cast<double>(count);
      if (count > 1) made.mesh.depth = along[count - 1] / points - along[0] / points;
    }
    made.mesh.id = hash(made.fields, 0);
  });
  team.require_same("the global grid",
                    fmt::format("center {}, coordinates with hash {:016x}", center, made.mesh.id));
  for (MeshField& field : made.fields) {
    if (!team.root()) field.bytes.clear();
  }
  return made;
}

DescribedMesh unstructured_mesh(Team& team, const UnstructuredArguments& given) {
  DescribedMesh made;
  team.together([&] {
    for (const Layout* layout : {given.points, given.cells}) {
      if (layout != nullptr && !layout->global.has_ids()) {
        fail(Code::argument, "an unstructured mesh needs list layouts");
      }
    }
    if (given.points == given.cells) fail(Code::argument, "points and cells are one layout");
    const std::vector<double> points = read_points(given);
    made.fields.push_back(make_field(format::points_field, 3, points.data(), points.size()));
    const std::vector<std::int64_t> topology = read_topology(given);
    made.fields.push_back(make_field(format::topology_field, 1, topology.data(), topology.size()));
  });

  MeshField& points = made.fields[0];
  MeshField& topology = made.fields[1];
  const std::int64_t mine = topology.total;
  MPI_Scan(&mine, &topology.start, 1, MPI_INT64_T, MPI_SUM, team.comm());
  topology.start -= mine;
  MPI_Allreduce(&mine, &topology.total, 1, MPI_INT64_T, MPI_SUM, team.comm());
  points.start = given.points->box().start[0];
  points.total = given.points->global.shape[0];

  format::Mesh& mesh = made.mesh;
  mesh.kind = MeshKind::unstructured;
  mesh.id = hash(made.fields, static_cast<std::uint64_t>(team.rank()));
  MPI_Allreduce(MPI_IN_PLACE, &mesh.id, 1, MPI_UINT64_T, MPI_BXOR, team.comm());
  mesh.points = points.total;
  mesh.cells = given.cells != nullptr ? given.cells->global.shape[0] : points.total;
  mesh.topology = topology.total;
  return made;
}

format::Mesh mesh_of_positions(const Layout& layout, const std::string& name, const Field& first,
                               int axes) {
  const format::Layout& own = layout.global;
  const format::Layout& points = first.layout->global;
  if (axes < 2 || axes > 3 || (first.type != Type::f32 && first.type != Type::f64)) {
    fail(Code::argument, "'{}' has {} x {}, and positions need 2 or 3 components of f32 or f64",
         name, axes, name_of(first.type));
  }
  format::Mesh mesh;
  if (own.sparse()) fail(Code::argument, "a block layout takes only apio_uniform_mesh");
  if (own.mesh && own.mesh->kind == MeshKind::unstructured) {
    if (first.layout->described != layout.described || !points.mesh->on_points) {
      fail(Code::argument, "'{}' does not lie on the points of the layout's unstructured mesh",
           name);
    }
    mesh = *own.mesh;
  } else if (own.kind != format::LayoutKind::box) {
    if (first.layout.get() != &layout)
      fail(Code::argument, "'{}' does not have the layout that it is to give positions", name);
    mesh.kind = MeshKind::scattered;
    mesh.on_points = true;
  } else {
    mesh =
        grid(MeshKind::curvilinear, layout, points.shape == own.shape ? APIO_POINTS : APIO_CELLS);
    base::Shape corners = own.shape;
    for (std::int64_t& length : corners) ++length;
    if (points.kind != own.kind || (!mesh.on_points && points.shape != corners)) {
      fail(Code::argument,
           "'{}' must be a box of {} for fields on points, or of {} for fields on cells", name,
           format::describe(own.shape), format::describe(corners));
    }
  }
  mesh.positions = name;
  return mesh;
}

}  // namespace apio::runtime
