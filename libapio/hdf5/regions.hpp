// Groups a layout's blocks into larger boxes.
#pragma once

#include <cstddef>
#include <vector>

#include "format/schema.hpp"

namespace apio::hdf5 {

struct Region {
  base::Box box;
  std::vector<std::size_t> blocks;  // The indices of those that tile it.
};

// Cuts the array, between blocks, until no region has over `most` blocks or can be cut about
// evenly. Grids, bisections and lists always can. Empty blocks are left out.
std::vector<Region> cut_into_regions(const format::Layout& layout, std::size_t most);

}  // namespace apio::hdf5
