#include "format/tiling.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace apio::format {
namespace {

using Cell = std::array<std::int64_t, most_dimensions>;
using Corners = std::vector<std::pair<Cell, int>>;

// A box is a signed sum of the orthants that start at its corners. Orthants that start outside
// the array cover none of it, and are left out.
void add_corners(Corners& corners, const base::Box& box, const base::Shape& shape) {
  if (base::volume(box.count) == 0) return;
  const std::size_t first = corners.size();
  corners.push_back({{}, 1});
  std::copy(box.start.begin(), box.start.end(), corners.back().first.begin());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (box.start[axis] + box.count[axis] == shape[axis]) continue;
    for (std::size_t i = first, end = corners.size(); i < end; ++i) {
      corners.emplace_back(corners[i].first, -corners[i].second);
      corners.back().first[axis] += box.count[axis];
    }
  }
}

[[noreturn]] void blame(const Layout& layout, const base::Shape& cell) {
  std::vector<std::size_t> owners;
  for (std::size_t index = 0; index < layout.box_count(); ++index) {
    const base::Box box = layout.box(index);
    bool inside = true;
    for (std::size_t axis = 0; axis < cell.size(); ++axis) {
      inside &= cell[axis] >= box.start[axis] && cell[axis] < box.start[axis] + box.count[axis];
    }
    if (inside) owners.push_back(layout.owner(index));
  }
  if (owners.empty()) {
    base::fail(base::Code::mismatch, "the boxes leave a gap: no rank owns cell ({}) of {}",
               describe_cell(cell), describe(layout.shape));
  }
  base::fail(base::Code::mismatch, "the boxes of ranks {} and {} overlap at cell ({}) of {}",
             owners[0], owners.back(), describe_cell(cell), describe(layout.shape));
}

}  // namespace

// The boxes tile the array just when their orthants sum to the one at the origin. The first corner
// that does not cancel is a cell that is not covered exactly once.
void check_tiling(const Layout& layout) {
  if (base::volume(layout.shape) == 0) return;
  Corners corners{{{}, -1}};
  for (std::size_t index = 0; index < layout.box_count(); ++index) {
    add_corners(corners, layout.box(index), layout.shape);
  }
  std::sort(corners.begin(), corners.end());
  int sum = 0;
  for (std::size_t i = 0; i < corners.size(); ++i) {
    const auto& [cell, sign] = corners[i];
    sum += sign;
    if (sum != 0 && (i + 1 == corners.size() || corners[i + 1].first != cell)) {
      blame(layout, {cell.data(), cell.data() + layout.shape.size()});
    }
  }
}

}  // namespace apio::format
