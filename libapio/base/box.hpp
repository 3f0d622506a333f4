// Boxes of a C-order array.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace apio::base {

using Shape = std::vector<std::int64_t>;

inline std::uint64_t volume(const std::int64_t* shape, std::size_t axes) {
  std::uint64_t cells = 1;
  for (std::size_t axis = 0; axis < axes; ++axis) cells *= static_cast<std::uint64_t>(shape[axis]);
  return cells;
}

inline std::uint64_t volume(const Shape& shape) {
  return volume(shape.data(), shape.size());
}

struct Box {
  Shape start;
  Shape count;
};

// The cells that lie in both. If there are none, a count is 0.
inline Box overlap(Box one, const Box& other) {
  for (std::size_t axis = 0; axis < one.start.size(); ++axis) {
    const std::int64_t end =
        std::min(one.start[axis] + one.count[axis], other.start[axis] + other.count[axis]);
    one.start[axis] = std::max(one.start[axis], other.start[axis]);
    one.count[axis] = std::max<std::int64_t>(end - one.start[axis], 0);
  }
  return one;
}

}  // namespace apio::base
