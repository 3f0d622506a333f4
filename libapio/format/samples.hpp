// Evenly spaced cells of an array, and how to copy them out of a packed box of it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/box.hpp"
#include "format/block.hpp"
#include "format/tiles.hpp"

namespace apio::format {

// Along each axis, `count` cells from `start` on, `stride` apart.
struct Samples {
  base::Shape start;
  base::Shape count;
  base::Shape stride;

  static Samples all_of(const base::Box& box) {
    return {box.start, box.count, base::Shape(box.start.size(), 1)};
  }

  // The smallest box that has them all.
  base::Box hull() const {
    base::Box box{start, count};
    for (std::size_t axis = 0; axis < start.size(); ++axis) {
      if (count[axis] > 0) box.count[axis] = (count[axis] - 1) * stride[axis] + 1;
    }
    return box;
  }

  // How many of those along an axis lie before that index.
  std::int64_t before(std::size_t axis, std::int64_t index) const {
    if (index <= start[axis]) return 0;
    return std::min((index - start[axis] - 1) / stride[axis] + 1, count[axis]);
  }

  // Whether any lies in the box whose start and count begin at these addresses.
  bool touch(const std::int64_t* first, const std::int64_t* length) const {
    for (std::size_t axis = 0; axis < start.size(); ++axis) {
      if (before(axis, first[axis]) == before(axis, first[axis] + length[axis])) return false;
    }
    return true;
  }
};

// Calls `visit` with the number of each tile of the array that has any of the samples.
template <class Visit>
void for_each_tile_touched(const Samples& samples, const base::Shape& tile,
                           const base::Shape& shape, const Visit& visit) {
  const base::Shape counts = tile_counts(shape, tile);
  base::Shape cell = samples.start;  // The first sample in the tile.
  for (bool more = base::volume(samples.count) > 0; more;) {
    visit(tile_number(cell.data(), tile, counts));
    more = false;
    for (std::size_t axis = tile.size(); !more && axis-- > 0;) {
      const std::int64_t passed = samples.before(axis, (cell[axis] / tile[axis] + 1) * tile[axis]);
      more = passed < samples.count[axis];
      cell[axis] = samples.start[axis] + (more ? passed * samples.stride[axis] : 0);
    }
  }
}

// Where samples go, side by side, in a local array.
struct Destination {
  std::byte* array;
  base::Shape shape;
  base::Shape start;
};

// Calls copy(offset in the block, size, destination, end) for the samples in `block`, which must
// have some. Each call covers as many as are adjacent in both the block and the destination. `end`
// is a hint for reading ahead: the offset at which the last call ends, or 0 if some gap could hold
// a whole granule.
template <class Copy>
void for_each_run(const base::Box& block, const Samples& samples, const Destination& to,
                  std::uint64_t cell_size, const Copy& copy) {
  struct Axis {
    std::uint64_t count, from_stride, to_stride, index;
  };
  std::vector<Axis> axes;  // Across runs, fastest first.
  std::uint64_t run = cell_size;
  std::uint64_t from = 0;
  std::uint64_t into = 0;
  std::uint64_t from_stride = cell_size;
  std::uint64_t to_stride = cell_size;
  for (std::size_t axis = block.count.size(); axis-- > 0;) {
    const std::int64_t first = samples.before(axis, block.start[axis]);
    const std::uint64_t count = samples.before(axis, block.start[axis] + block.count[axis]) - first;
    from += (samples.start[axis] + first * samples.stride[axis] - block.start[axis]) * from_stride;
    into += (first + to.start[axis]) * to_stride;
    const std::uint64_t step = from_stride * samples.stride[axis];
    if (axes.empty() && step == run && to_stride == run) {
      run *= count;
    } else {
      axes.push_back({count, step, to_stride, 0});
    }
    from_stride *= static_cast<std::uint64_t>(block.count[axis]);
    to_stride *= static_cast<std::uint64_t>(to.shape[axis]);
  }
  std::uint64_t span = run;
  bool close = true;
  for (const Axis& axis : axes) {
    close &= axis.count == 1 || axis.from_stride - span < granule_size;
    span += (axis.count - 1) * axis.from_stride;
  }
  const std::uint64_t end = close ? from + span : 0;
  for (bool more = true; more;) {
    copy(from, run, to.array + into, end);
    more = false;
    for (auto axis = axes.begin(); !more && axis != axes.end(); ++axis) {
      more = ++axis->index < axis->count;
      from += more ? axis->from_stride : -(axis->count - 1) * axis->from_stride;
      into += more ? axis->to_stride : -(axis->count - 1) * axis->to_stride;
      if (!more) axis->index = 0;
    }
  }
}

}  // namespace apio::format
