// Boxes of a C-order array.
#pragma once

#include <cstdint>
#include <vector>

namespace apio::base {

using Shape = std::vector<std::int64_t>;

inline std::uint64_t volume(const Shape& shape) {
  std::uint64_t cells = 1;
  for (const std::int64_t length : shape) cells *= static_cast<std::uint64_t>(length);
  return cells;
}

struct Box {
  Shape start;
  Shape count;
};

}  // namespace apio::base
