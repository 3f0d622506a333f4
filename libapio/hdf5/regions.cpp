#include "hdf5/regions.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace apio::hdf5 {
namespace {

struct Cut {
  std::size_t axis;
  std::int64_t at;
  std::size_t fewer;  // Blocks on its smaller side.
};

std::int64_t start_of(const format::Layout& layout, std::size_t index, std::size_t axis) {
  return layout.boxes[index * 2 * layout.shape.size() + axis];
}

std::int64_t count_of(const format::Layout& layout, std::size_t index, std::size_t axis) {
  return start_of(layout, index, layout.shape.size() + axis);
}

// Finds the most even cut. A very uneven one is refused, since many of those would take quadratic
// time.
std::optional<Cut> best_cut(const format::Layout& layout, const Region& region) {
  std::optional<Cut> best;
  const std::size_t blocks = region.blocks.size();
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    std::vector<std::pair<std::int64_t, std::int64_t>> spans;
    spans.reserve(blocks);
    for (const std::size_t index : region.blocks) {
      spans.emplace_back(start_of(layout, index, axis), count_of(layout, index, axis));
    }
    std::sort(spans.begin(), spans.end());
    std::int64_t reached = 0;
    for (std::size_t before = 0; before < blocks; ++before) {
      const auto [start, count] = spans[before];
      const std::size_t fewer = std::min(before, blocks - before);
      if (reached <= start && fewer > (best ? best->fewer : blocks / 256)) {
        best = {axis, start, fewer};
      }
      reached = std::max(reached, start + count);
    }
  }
  return best;
}

}  // namespace

std::vector<Region> cut_into_regions(const format::Layout& layout, std::size_t most) {
  std::vector<Region> regions{{{base::Shape(layout.shape.size()), layout.shape}, {}}};
  for (std::size_t index = 0; index < layout.box_count(); ++index) {
    if (base::volume(layout.box(index).count) > 0) regions[0].blocks.push_back(index);
  }
  for (std::size_t i = 0; i < regions.size();) {
    Region& low = regions[i];
    const std::optional<Cut> cut = low.blocks.size() > most ? best_cut(layout, low) : std::nullopt;
    if (!cut) {
      ++i;
      continue;
    }
    Region high{low.box, {}};
    low.box.count[cut->axis] = cut->at - low.box.start[cut->axis];
    high.box.start[cut->axis] = cut->at;
    high.box.count[cut->axis] -= low.box.count[cut->axis];
    for (const std::size_t index : std::exchange(low.blocks, {})) {
      (start_of(layout, index, cut->axis) < cut->at ? low : high).blocks.push_back(index);
    }
    regions.push_back(std::move(high));
  }
  return regions;
}

}  // namespace apio::hdf5
