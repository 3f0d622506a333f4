// The geometry of a block layout's levels, whose boxes need not cover their arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "format/schema.hpp"

namespace apio::format {

// `levels` points to `count` layouts, from level 0 on, whose boxes lie inside their arrays. Throws
// a mismatch if two blocks of one level overlap, or if a level has no parent.
//
// A code may keep the cells under finer blocks, or only the leaves of its tree. So a level lacks
// its parent only if it lies on a coarser level with none between, or if the level before is empty.
// The coarsest levels may be empty where the others cover the whole domain.
void check_levels(const Layout* levels, std::size_t count);

// Few boxes that together are the cells of `level`, but for those that `finer` covers wholly.
std::vector<base::Box> uncovered_boxes(const Layout& level, const Layout* finer);

// For Array::stored_tiles.
std::vector<std::uint64_t> tiles_touched(const Layout& level, const base::Shape& tile);

// Finds a level's boxes by place. The level must outlive it.
class BoxIndex {
 public:
  explicit BoxIndex(const Layout& level);

  // The indices of those that overlap `region`, rising.
  std::vector<std::size_t> find(const base::Box& region) const;
  // How many cells of `region` they hold.
  std::uint64_t cells_in(const base::Box& region) const;

 private:
  const Layout& level_;
  base::Shape bin_;   // As large as any box, along each axis.
  base::Shape bins_;  // How many lie along each axis.
  std::vector<std::pair<std::uint64_t, std::size_t>> entries_;  // The bin of each box's start.
};

}  // namespace apio::format
