#include "sample/source.hpp"

#include <cstring>

#include "format/tiles.hpp"

namespace apio::sample {
namespace {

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

void StoredSource::gather(std::size_t array, const std::int64_t* entries, std::size_t count,
                          std::byte* out) {
  constexpr std::uint64_t read_size = std::uint64_t{2} << 20;
  const std::uint64_t cell = reader_.schema().arrays[array].cell_size();
  std::vector<std::byte> span;
  for (std::size_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && (entries[end] - entries[end - 1] - 1) * cell < format::granule_size &&
           (entries[end] - entries[first]) * cell < read_size) {
      ++end;
    }
    const base::Shape length{entries[end - 1] - entries[first] + 1};
    span.resize(length[0] * cell);
    reader_.read_packed(array, {{entries[first]}, length}, span.data());
    for (std::size_t i = first; i < end; ++i) {
      std::memcpy(out + i * cell, &span[(entries[i] - entries[first]) * cell], cell);
    }
  }
}

void StoredSource::read_finest(std::size_t array, const format::Samples& samples, std::byte* out) {
  constexpr std::uint64_t read_size = std::uint64_t{4} << 20;
  const format::Schema& schema = reader_.schema();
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
    for (const std::size_t block : reader_.box_index(schema.arrays[level].layout).find(hull)) {
      const base::Box box = base::overlap(layout.box(block), hull);
      const base::Shape slab = format::slab_of(base::Shape(box.count.size(), 1), box.count,
                                               read_size / stored.cell_size());
      format::for_each_tile(box, slab, [&](const base::Box& part) {
        take_samples(reader_, level, part, scale, samples, out);
        return true;
      });
    }
  }
}

}  // namespace apio::sample
