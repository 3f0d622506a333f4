// Cuts a block layout. What fits the budget keeps its levels. Anything more becomes one grid, since
// leaving out the finer levels would leave holes where only the leaves of a tree are stored.
#include "base/error.hpp"
#include "format/tiles.hpp"
#include "sample/cut.hpp"

namespace apio::sample {
namespace {

base::Box refined(base::Box box, std::int64_t factor) {
  for (std::int64_t& start : box.start) start *= factor;
  for (std::int64_t& count : box.count) count *= factor;
  return box;
}

// The blocks within `region`, which becomes the whole level.
format::Layout clipped(const format::Layout& level, const format::BoxIndex& index,
                       const base::Box& region) {
  format::Layout part{level.kind, region.count, {}, level.mesh};
  part.sampling = {region.start, base::Shape(region.start.size(), 1)};
  part.level = level.level;
  part.refinement = level.refinement;
  for (std::size_t axis = 0; part.mesh && axis < region.start.size(); ++axis) {
    part.mesh->origin[axis] += static_cast<double>(region.start[axis]) * part.mesh->spacing[axis];
  }
  for (const std::size_t block : index.find(region)) {
    const base::Box box = base::overlap(level.box(block), region);
    for (std::size_t axis = 0; axis < box.start.size(); ++axis)
      part.boxes.push_back(box.start[axis] - region.start[axis]);
    part.boxes.insert(part.boxes.end(), box.count.begin(), box.count.end());
    part.owners.push_back(0);
    part.order.push_back(level.order[block]);
  }
  return part;
}

}  // namespace

std::optional<Cut> cut_blocks(const CutRequest& request, std::size_t array, const base::Box& box) {
  Source& reader = request.snapshot;
  const format::Layout* levels = &reader.schema().layout_of(array);
  const int count = reader.schema().levels_of(array);
  Selection unlimited = request.selection;
  unlimited.points = UINT64_MAX;
  std::optional<Cut> cut = cut_grid({reader, unlimited, false}, levels[0], box);
  if (!cut) return std::nullopt;

  std::int64_t scale = 1;
  std::uint64_t cells = 0;
  for (int level = 0; level < count; ++level) {
    scale *= level > 0 ? levels->refinement : 1;
    const format::BoxIndex index(levels[level]);
    cut->levels.push_back(clipped(levels[level], index, refined(cut->samples.hull(), scale)));
    cells += cut->levels.back().stored_cells();
  }
  if (!request.for_csv && cells <= request.selection.points &&
      !base::attempt([&] { format::check_levels(cut->levels.data(), cut->levels.size()); })) {
    return cut;
  }
  return cut_grid(request, levels[count - 1], refined(box, scale));
}

}  // namespace apio::sample
