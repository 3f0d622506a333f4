// Cuts a curvilinear grid to the box of indices around what lies within the bounds.
#include <algorithm>

#include "format/grid.hpp"
#include "format/tiles.hpp"
#include "sample/cut.hpp"
#include "sample/positions.hpp"

namespace apio::sample {
namespace {

// A cell is within the bounds if one of its corners is.
base::Box around(const std::vector<bool>& inside, const format::Layout& layout) {
  const base::Shape points = format::shape_of_points(layout);
  base::Shape low = points;
  base::Shape high(points.size());
  for (std::size_t point = 0; point < inside.size(); ++point) {
    for (std::size_t axis = points.size(), rest = point; inside[point] && axis-- > 0;
         rest /= points[axis]) {
      const auto index = static_cast<std::int64_t>(rest % points[axis]);
      low[axis] = std::min(low[axis], layout.mesh->on_points ? index : index - 1);
      high[axis] = std::max(high[axis], index + 1);
    }
  }
  for (std::size_t axis = 0; axis < points.size(); ++axis) high[axis] -= low[axis];
  return {low, high};
}

// The mean of each cell's corners.
std::vector<double> centres(const Positions& positions, const format::Samples& cells) {
  const std::size_t corners = std::size_t{1} << cells.start.size();
  std::vector<double> sums(3 * base::volume(cells.count));
  for (std::size_t corner = 0; corner < corners; ++corner) {
    format::Samples points = cells;
    for (std::size_t axis = 0; axis < cells.start.size(); ++axis)
      points.start[axis] += static_cast<std::int64_t>(corner >> axis & 1U);
    const std::vector<double> xyz = positions.of(points);
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += xyz[i] / static_cast<double>(corners);
  }
  return sums;
}

}  // namespace

// A coarse cell has the value of its first fine one, and all its corners are stored points.
std::optional<Cut> cut_curvilinear(const CutRequest& request, const format::Layout& layout,
                                   base::Box box) {
  const Positions positions(request.snapshot,
                            format::position_arrays(request.snapshot.schema(), layout));
  if (!request.selection.bounds.empty())
    box = base::overlap(box, around(positions.within(request.selection), layout));
  if (base::volume(box.count) == 0) return std::nullopt;
  Cut cut;
  cut.mesh = layout.mesh;
  cut.stride = stride_for(box.count, request.selection.points);
  cut.samples = format::Samples::all_of(box);
  for (std::size_t axis = 0; axis < box.count.size(); ++axis) {
    const std::int64_t stride = cut.samples.stride[axis] = std::min(cut.stride, box.count[axis]);
    cut.samples.count[axis] =
        (box.count[axis] + (layout.mesh->on_points ? stride - 1 : 0)) / stride;
  }
  if (request.for_csv)
    cut.places =
        layout.mesh->on_points ? positions.of(cut.samples) : centres(positions, cut.samples);
  return cut;
}

}  // namespace apio::sample
