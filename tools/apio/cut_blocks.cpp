// Cuts a block layout. What fits the budget keeps its levels. Anything more becomes one grid, since
// leaving out the finer levels would leave holes where only the leaves of a tree are stored.
#include <cstring>

#include "base/error.hpp"
#include "cut.hpp"
#include "format/tiles.hpp"

namespace apio::tool {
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

// Copies the samples that lie in `box`, of a level whose cells are `scale` times as large.
void take_samples(format::Reader& reader, std::size_t array, const base::Box& box,
                  std::int64_t scale, const format::Samples& samples, std::byte* out) {
  const std::size_t axes = box.start.size();
  const std::size_t cell = reader.schema().arrays[array].cell_size();
  base::Box inside = box;  // Their numbers along each axis.
  for (std::size_t axis = 0; axis < axes; ++axis) {
    inside.start[axis] = samples.before(axis, box.start[axis] * scale);
    inside.count[axis] =
        samples.before(axis, (box.start[axis] + box.count[axis]) * scale) - inside.start[axis];
  }
  if (base::volume(inside.count) == 0) return;
  std::vector<std::byte> cells(base::volume(box.count) * cell);
  reader.read_packed(array, box, cells.data());
  format::for_each_tile(inside, base::Shape(axes, 1), [&](const base::Box& sample) {
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const std::int64_t index = samples.start[axis] + sample.start[axis] * samples.stride[axis];
      from = from * box.count[axis] + (index / scale - box.start[axis]);
      to = to * samples.count[axis] + sample.start[axis];
    }
    std::memcpy(out + to * cell, &cells[from * cell], cell);
    return true;
  });
}

}  // namespace

std::optional<Cut> cut_blocks(const CutRequest& request, std::size_t array, const base::Box& box) {
  format::Reader& reader = request.snapshot;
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
    const format::BoxIndex& index = reader.box_index(reader.schema().arrays[array + level].layout);
    cut->levels.push_back(clipped(levels[level], index, refined(cut->samples.hull(), scale)));
    cells += cut->levels.back().stored_cells();
  }
  if (!request.for_csv && cells <= request.selection.points &&
      !base::attempt([&] { format::check_levels(cut->levels.data(), cut->levels.size()); })) {
    return cut;
  }
  return cut_grid(request, levels[count - 1], refined(box, scale));
}

void read_finest(format::Reader& reader, std::size_t array, const format::Samples& samples,
                 std::byte* out) {
  constexpr std::uint64_t read_size = std::uint64_t{4} << 20;
  const format::Schema& schema = reader.schema();
  const format::Array& stored = schema.arrays[array];
  format::fill_with_no_data(stored.type, out, base::volume(samples.count) * stored.components);
  const int levels = schema.levels_of(array);
  for (std::size_t level = array; level < array + levels; ++level) {
    const format::Layout& layout = schema.layout_of(level);
    const std::int64_t scale = schema.layout_of(array + levels - 1).shape[0] / layout.shape[0];
    base::Box hull = samples.hull();
    for (std::size_t axis = 0; axis < hull.start.size(); ++axis) {
      const std::int64_t last = (hull.start[axis] + hull.count[axis] - 1) / scale;
      hull.count[axis] = last + 1 - (hull.start[axis] /= scale);
    }
    for (const std::size_t block : reader.box_index(schema.arrays[level].layout).find(hull)) {
      const base::Box box = base::overlap(layout.box(block), hull);
      const base::Shape slab = format::slab_of(base::Shape(box.count.size(), 1), box.count,
                                               read_size / stored.cell_size());
      format::for_each_tile(box, slab, [&](const base::Box& part) {
        take_samples(reader, level, part, scale, samples, out);
        return true;
      });
    }
  }
}

}  // namespace apio::tool
