// Cuts a grid, or a layout with no mesh, which viewers show on a unit grid.
#include <algorithm>
#include <cmath>

#include "format/tiles.hpp"
#include "sample/cut.hpp"
#include "sample/meshes.hpp"
#include "series/stored_mesh.hpp"

namespace apio::sample {
namespace {

using format::Mesh;
using format::MeshKind;

// The least number from `first` to `end` of which `holds` is true, as it is of all that follow.
template <class Predicate>
std::int64_t least(std::int64_t first, std::int64_t end, const Predicate& holds) {
  while (first < end) {
    const std::int64_t middle = first + (end - first) / 2;
    holds(middle) ? end = middle : first = middle + 1;
  }
  return first;
}

class Grid {
 public:
  Grid(const std::string& snapshot, const format::Layout& layout)
      : shape_(layout.shape), mesh_(layout.mesh.value_or(Mesh())) {
    if (!layout.mesh) {
      mesh_.origin.assign(shape_.size(), 0);
      mesh_.spacing.assign(shape_.size(), std::pow(layout.refinement, -layout.level));
    }
    if (mesh_.kind == MeshKind::uniform) return;
    std::optional<format::Reader> stored;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      axes_.push_back(series::grid_axis(layout, axis, [&]() -> auto& {
        return stored ? *stored : stored.emplace(open_mesh(snapshot, layout));
      }));
    }
  }

  const Mesh& mesh() const { return mesh_; }

  // The points that lie within the bounds, or the cells that overlap them. Bounds of no width get
  // the nearest point.
  Interval<std::int64_t> within(std::size_t axis, const Interval<double>& bounds) const {
    const std::int64_t count = points(axis);
    // 3 * 0.1 is not 0.3.
    const double slack = 1e-13 * std::max(std::abs(at(axis, 0)), std::abs(at(axis, count - 1)));
    const auto from = [&](double x) {
      return least(0, count, [&](auto i) { return at(axis, i) >= x; });
    };
    const auto past = [&](double x) {
      return least(0, count, [&](auto i) { return at(axis, i) > x; });
    };
    const Interval<std::int64_t> inside{from(bounds.first - slack), past(bounds.last + slack)};
    if (inside.first == count || inside.last == 0) return {0, 0};
    if (mesh_.on_points && inside.first == inside.last && bounds.first == bounds.last) {
      const bool lower =
          bounds.first - at(axis, inside.first - 1) <= at(axis, inside.first) - bounds.first;
      return {inside.first - (lower ? 1 : 0), inside.first + (lower ? 0 : 1)};
    }
    if (mesh_.on_points) return inside;
    const auto first = std::clamp<std::int64_t>(past(bounds.first + slack) - 1, 0, count - 2);
    return {first, std::clamp(from(bounds.last - slack), first + 1, count - 1)};
  }

  // Each sample stays where it is. A coarse cell is centred on it, as far as the grid's lines
  // allow.
  void place(Cut& cut, const base::Box& box) const {
    const format::Samples& samples = cut.samples;
    cut.mesh = mesh_;
    cut.mesh->id = 0;
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const std::int64_t stride = samples.stride[axis];
      if (mesh_.kind == MeshKind::uniform) {
        const double back = mesh_.on_points ? 0 : static_cast<double>(stride - 1) / 2;
        cut.mesh->origin[axis] += (samples.start[axis] - back) * mesh_.spacing[axis];
        cut.mesh->spacing[axis] *= stride;
        continue;
      }
      const std::int64_t back = mesh_.on_points ? 0 : (stride - 1) / 2;
      std::vector<double> lines;
      lines.reserve(static_cast<std::size_t>(samples.count[axis]) + 1);
      for (std::int64_t i = 0; i < samples.count[axis]; ++i) {
        lines.push_back(
            at(axis, i == 0 ? box.start[axis] : samples.start[axis] + i * stride - back));
      }
      if (!mesh_.on_points) lines.push_back(at(axis, box.start[axis] + box.count[axis]));
      cut.add_mesh_field(format::axis_field(axis), 1, lines);
    }
  }

  // Of each sample.
  std::vector<double> places(const format::Samples& samples) const {
    std::vector<double> xyz;
    const std::size_t axes = shape_.size();
    format::for_each_tile(
        format::whole(samples.count), base::Shape(axes, 1), [&](const base::Box& sample) {
          for (std::size_t axis = axes; axis-- > 0;) {
            const std::int64_t index =
                samples.start[axis] + sample.start[axis] * samples.stride[axis];
            xyz.push_back(mesh_.on_points ? at(axis, index)
                                          : at(axis, index) / 2 + at(axis, index + 1) / 2);
          }
          xyz.resize(xyz.size() + 3 - axes);
          return true;
        });
    return xyz;
  }

 private:
  std::int64_t points(std::size_t axis) const { return shape_[axis] + (mesh_.on_points ? 0 : 1); }
  double at(std::size_t axis, std::int64_t point) const {
    return axes_.empty() ? mesh_.origin[axis] + point * mesh_.spacing[axis] : axes_[axis][point];
  }

  base::Shape shape_;
  Mesh mesh_;
  std::vector<std::vector<double>> axes_;
};

// False if nothing is left. The last axis is x, and a grid lies at 0 on those that it lacks.
bool narrow(base::Box& box, const Grid& grid, const std::vector<Interval<double>>& bounds) {
  for (std::size_t x = 0; x < bounds.size(); ++x) {
    if (x >= box.start.size()) {
      if (bounds[x].first > 0 || bounds[x].last < 0) return false;
      continue;
    }
    const std::size_t axis = box.start.size() - 1 - x;
    const Interval<std::int64_t> inside = grid.within(axis, bounds[x]);
    const std::int64_t end = std::min(inside.last, box.start[axis] + box.count[axis]);
    box.start[axis] = std::max(inside.first, box.start[axis]);
    box.count[axis] = end - box.start[axis];
    if (box.count[axis] <= 0) return false;
  }
  return true;
}

}  // namespace

std::int64_t stride_for(const base::Shape& count, std::uint64_t budget) {
  return least(1, *std::max_element(count.begin(), count.end()), [&](auto stride) {
    return base::volume(format::tile_counts(count, base::Shape(count.size(), stride))) <= budget;
  });
}

std::optional<Cut> cut_grid(const CutRequest& request, const format::Layout& layout,
                            base::Box box) {
  const Grid grid(request.snapshot.path(), layout);
  if (!narrow(box, grid, request.selection.bounds)) return std::nullopt;

  Cut cut;
  cut.stride = stride_for(box.count, request.selection.points);
  cut.samples = {
      box.start, format::tile_counts(box.count, base::Shape(box.count.size(), cut.stride)), {}};
  for (std::size_t axis = 0; axis < box.count.size(); ++axis) {
    const std::int64_t stride = std::min(cut.stride, box.count[axis]);
    cut.samples.stride.push_back(stride);
    // As many cells are passed over at each end, so that the coarse ones cover the box evenly.
    if ((layout.kind == format::LayoutKind::box || layout.sparse()) && !grid.mesh().on_points) {
      cut.samples.start[axis] += (box.count[axis] - 1) % stride / 2;
    }
  }
  if (layout.shape.size() <= format::most_mesh_axes) grid.place(cut, box);
  if (request.for_csv && layout.mesh) cut.places = grid.places(cut.samples);
  return cut;
}

}  // namespace apio::sample
