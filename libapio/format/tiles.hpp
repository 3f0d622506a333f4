// Cuts arrays into equal boxes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "base/box.hpp"
#include "base/pages.hpp"

namespace apio::format {

inline base::Box whole(const base::Shape& shape) {
  return {base::Shape(shape.size()), shape};
}

// How many tiles lie along each axis.
inline base::Shape tile_counts(base::Shape shape, const base::Shape& tile) {
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] = static_cast<std::int64_t>(base::divide_up(shape[axis], tile[axis]));
  }
  return shape;
}

// The position, in C order, of the tile that contains `cell`. `counts` is from tile_counts().
inline std::uint64_t tile_number(const std::int64_t* cell, const base::Shape& tile,
                                 const base::Shape& counts) {
  std::uint64_t number = 0;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    number = number * counts[axis] + cell[axis] / tile[axis];
  }
  return number;
}

// Shows `visit` the tiles of `region` in C order, cut off at its end, until it returns false.
template <class Visit>
bool for_each_tile(const base::Box& region, const base::Shape& tile, const Visit& visit) {
  if (base::volume(region.count) == 0) return true;
  const auto end = [&](std::size_t axis) { return region.start[axis] + region.count[axis]; };
  for (base::Box box = region;;) {
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
      box.count[axis] = std::min(tile[axis], end(axis) - box.start[axis]);
    }
    if (!visit(box)) return false;
    for (std::size_t axis = tile.size() - 1; (box.start[axis] += box.count[axis]) == end(axis);
         --axis) {
      if (axis == 0) return true;
      box.start[axis] = region.start[axis];
    }
  }
}

// The shape of a slab: as many `unit`s as fit in `most` cells, and at least one, grown from the
// fastest axis. Walking an array slab by slab therefore meets its units in C order. With a unit of
// one cell, a block's share of a slab is contiguous, so only the granules at its two ends are read
// twice.
inline base::Shape slab_of(base::Shape unit, const base::Shape& shape, std::uint64_t most) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const auto times = static_cast<std::int64_t>(most / base::volume(unit));
    const std::int64_t length = std::max<std::int64_t>(shape[axis], 1);
    unit[axis] = std::min(unit[axis] * std::max<std::int64_t>(times, 1), length);
    if (unit[axis] < length) break;
  }
  return unit;
}

}  // namespace apio::format
