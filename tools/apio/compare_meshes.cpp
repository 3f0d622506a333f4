// Compares the meshes that one field has in two snapshots.
#include <algorithm>

#include "compare.hpp"
#include "format/mesh_outline.hpp"
#include "sample/meshes.hpp"
#include "series/stored_mesh.hpp"

namespace apio::tool {
namespace {

using format::MeshKind;
using format::Reader;
using format::Type;

std::string describe(const std::optional<format::Mesh>& mesh) {
  if (!mesh) return "none";
  return fmt::format("{} {}{}", name_of(mesh->kind), mesh->on_points ? "points" : "cells",
                     mesh->positions.empty() ? "" : " at '" + mesh->positions + "'");
}

class MeshComparison {
 public:
  MeshComparison(const Comparison& job, const std::optional<Tolerance>& tolerance)
      : job_(job), tolerance_(tolerance) {}

  std::optional<std::string> of_grids() {
    for (std::size_t axis = 0; axis < job_.sides[0].layout().shape.size(); ++axis) {
      std::array<std::vector<double>, 2> axes;
      for (std::size_t side = 0; side < 2; ++side) {
        axes[side] = series::grid_axis(job_.sides[side].layout(), axis,
                                       [&]() -> Reader& { return stored(side); });
      }
      Differences found(Type::f64, Type::f64, tolerance_);
      found.add(reinterpret_cast<const std::byte*>(axes[0].data()),
                reinterpret_cast<const std::byte*>(axes[1].data()), axes[0].size(),
                [](std::uint64_t at) { return base::Shape{static_cast<std::int64_t>(at)}; });
      if (const auto& worst = found.largest()) {
        return fmt::format("on axis {}, coordinate {} is {} against {}", axis, worst->where[0],
                           show(worst->a), show(worst->b));
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> of_unstructured() {
    const auto& [a, b] = job_.sides;
    const format::Mesh& one = *a.layout().mesh;
    const format::Mesh& other = *b.layout().mesh;
    const bool same_order = a.layout().boxes == b.layout().boxes && one.points == other.points &&
                            identical({{a.ids(), b.ids()}, job_.memory, job_.progress});
    if (!same_order) return of_outlines();
    Differences found(Type::f64, Type::f64, tolerance_);
    compare_arrays(both(format::points_field), found);
    if (const auto& worst = found.largest()) {
      return fmt::format("coordinate {} of point {} is {} against {}", worst->where[1],
                         worst->where[0], show(worst->a), show(worst->b));
    }
    if (identical(both(format::topology_field))) return std::nullopt;
    return "the cells have other corners";
  }

 private:
  Reader& stored(std::size_t side) {
    const Side& field = job_.sides[side];
    if (!readers_[side])
      readers_[side].emplace(sample::open_mesh(field.reader.path(), field.layout()));
    return *readers_[side];
  }

  Comparison both(const char* field) {
    return {{Side{stored(0), *stored(0).find_field(field)},
             Side{stored(1), *stored(1).find_field(field)}},
            job_.memory,
            job_.progress};
  }

  std::optional<std::string> of_outlines() {
    std::array<format::Bounds, 2> bounds;
    read_points(stored(0), [&](const double* at, std::size_t count) { bounds[0].add(at, count); });
    format::MeshOutline one(bounds[0], job_.sides[0].layout().mesh->points);
    format::MeshOutline other = one;
    read_points(stored(0), [&](const double* at, std::size_t count) { one.add(at, count); });
    read_points(stored(1), [&](const double* at, std::size_t count) {
      bounds[1].add(at, count);
      other.add(at, count);
    });
    const double gap = std::max(bounds[0].gap(bounds[1]), one.gap(other));
    const Tolerance allowed = tolerance_.value_or(Tolerance());
    if (gap <= allowed.absolute + allowed.relative * bounds[0].largest_coordinate()) {
      return std::nullopt;
    }
    return fmt::format("the points lie {:.3g} or more apart", gap);
  }

  const Comparison& job_;
  const std::optional<Tolerance>& tolerance_;
  std::array<std::optional<Reader>, 2> readers_;
};

}  // namespace

std::optional<std::string> compare_meshes(const Comparison& job,
                                          const std::optional<Tolerance>& tolerance) {
  const std::optional<format::Mesh>& a = job.sides[0].layout().mesh;
  const std::optional<format::Mesh>& b = job.sides[1].layout().mesh;
  if (a && b ? a->same_as(*b) : !a && !b) return std::nullopt;
  const bool unstructured = a && a->kind == MeshKind::unstructured;
  if (!a || !b || a->on_points != b->on_points || a->positions != b->positions ||
      a->has_axes() != b->has_axes() || unstructured != (b->kind == MeshKind::unstructured)) {
    return fmt::format("{} against {}", describe(a), describe(b));
  }
  if (!a->positions.empty()) return std::nullopt;  // They are compared as a field.
  MeshComparison comparison(job, tolerance);
  return unstructured ? comparison.of_unstructured() : comparison.of_grids();
}

}  // namespace apio::tool
