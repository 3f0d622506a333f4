#include "format/levels.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>

#include "base/error.hpp"
#include "format/samples.hpp"
#include "format/tiles.hpp"

namespace apio::format {
namespace {

using base::Code;
using base::fail;

// A box of up to three axes. The missing ones are one cell long.
struct Range {
  std::array<std::int64_t, most_mesh_axes> low{0, 0, 0};
  std::array<std::int64_t, most_mesh_axes> high{1, 1, 1};
  std::uint32_t level = 0;
  std::uint32_t index = 0;  // Of the box, in its level.

  bool contains(const Range& other) const {
    for (std::size_t axis = 0; axis < most_mesh_axes; ++axis) {
      if (low[axis] > other.low[axis] || high[axis] < other.high[axis]) return false;
    }
    return true;
  }
};

Range range_of(const Layout& layout) {
  Range all;
  std::copy(layout.shape.begin(), layout.shape.end(), all.high.begin());
  return all;
}

void add_ranges(std::vector<Range>& ranges, const Layout& layout, std::int64_t scale) {
  const std::size_t axes = layout.shape.size();
  for (std::uint32_t index = 0; index < layout.box_count(); ++index) {
    const std::int64_t* start = layout.row(index);
    if (base::volume(start + axes, axes) == 0) continue;
    Range& range = ranges.emplace_back();
    range.level = static_cast<std::uint32_t>(layout.level);
    range.index = index;
    for (std::size_t axis = 0; axis < axes; ++axis) {
      range.low[axis] = start[axis] * scale;
      range.high[axis] = (start[axis] + start[axes + axis]) * scale;
    }
  }
}

// Cuts a region along the faces of some ranges, until each part lies wholly inside or outside each
// of them. A cut is the one nearest the middle, so the depth is at most a few hundred.
class Partition {
 public:
  using Covering = std::vector<const Range*>;
  using Visit = std::function<void(const Range& part, const Covering&)>;

  Partition(const std::vector<Range>& ranges, Visit visit) : visit_(std::move(visit)) {
    for (const Range& range : ranges) stack_.push_back(&range);
  }

  // The ranges from `first` on in the stack are those that overlap `region`.
  void cut(const Range& region, std::size_t first = 0) {
    const std::size_t covered = covering_.size();
    const auto inner =
        std::partition(stack_.begin() + static_cast<std::ptrdiff_t>(first), stack_.end(),
                       [&](const Range* range) { return !range->contains(region); });
    covering_.insert(covering_.end(), inner, stack_.end());
    stack_.erase(inner, stack_.end());
    const std::size_t end = stack_.size();
    if (end == first) {
      visit_(region, covering_);
    } else {
      const auto [axis, at] = choose_cut(region, first);
      for (const bool upper : {false, true}) {
        Range half = region;
        (upper ? half.low : half.high)[axis] = at;
        for (std::size_t i = first; i < end; ++i) {
          const Range* range = stack_[i];
          if (upper ? range->high[axis] > at : range->low[axis] < at) stack_.push_back(range);
        }
        cut(half, end);
      }
    }
    stack_.resize(first);
    covering_.resize(covered);
  }

 private:
  // Across the longest axis along which a face lies inside the region.
  std::pair<std::size_t, std::int64_t> choose_cut(const Range& region, std::size_t first) const {
    const auto length = [&](std::size_t axis) { return region.high[axis] - region.low[axis]; };
    std::array<std::size_t, most_mesh_axes> axes{0, 1, 2};
    std::sort(axes.begin(), axes.end(), [&](auto a, auto b) { return length(a) > length(b); });
    for (const std::size_t axis : axes) {
      const std::int64_t twice_middle = region.low[axis] + region.high[axis];
      std::int64_t best = region.low[axis];
      std::int64_t off = length(axis);
      for (std::size_t i = first; i < stack_.size() && off > 1; ++i) {
        for (const std::int64_t face : {stack_[i]->low[axis], stack_[i]->high[axis]}) {
          if (std::abs(2 * face - twice_middle) >= off) continue;
          off = std::abs(2 * face - twice_middle);
          best = face;
        }
      }
      if (best != region.low[axis]) return {axis, best};
    }
    fail(Code::system, "a block has no face inside a region that it does not cover");
  }

  Visit visit_;
  std::vector<const Range*> stack_;
  Covering covering_;
};

// Joins neighbours along each axis in turn.
std::vector<Range> merged(std::vector<Range> ranges) {
  for (std::size_t axis = most_mesh_axes; axis-- > 0;) {
    const std::size_t a = (axis + 1) % most_mesh_axes;
    const std::size_t b = (axis + 2) % most_mesh_axes;
    const auto face = [&](const Range& r) {
      return std::tie(r.low[a], r.low[b], r.high[a], r.high[b]);
    };
    std::sort(ranges.begin(), ranges.end(), [&](const Range& one, const Range& other) {
      return face(one) != face(other) ? face(one) < face(other) : one.low[axis] < other.low[axis];
    });
    std::size_t kept = 0;
    for (const Range& next : ranges) {
      Range* last = kept > 0 ? &ranges[kept - 1] : nullptr;
      if (last != nullptr && face(*last) == face(next) && last->high[axis] == next.low[axis]) {
        last->high[axis] = next.high[axis];
      } else {
        ranges[kept++] = next;
      }
    }
    ranges.resize(kept);
  }
  return ranges;
}

std::string describe_block(const Layout& level, std::size_t index) {
  const base::Box box = level.box(index);
  return fmt::format("the block of rank {} with start ({}) and count {}", level.owner(index),
                     describe_cell(box.start), describe(box.count));
}

}  // namespace

void check_levels(const Layout* levels, std::size_t count) {
  std::vector<Range> ranges;
  std::int64_t scale = 1;
  for (std::size_t level = count; level-- > 0;) {
    add_ranges(ranges, levels[level], scale);
    if (level > 0) scale *= levels[level].refinement;
  }
  bool has_gap = false;
  Partition(ranges, [&](const Range& /*part*/, const Partition::Covering& covering) {
    has_gap = has_gap || covering.empty();
    std::uint64_t present = 0;
    for (const Range* range : covering) {
      if ((present >> range->level & 1U) != 0) {
        const Range* other = *std::find_if(covering.begin(), covering.end(),
                                           [&](auto* r) { return r->level == range->level; });
        fail(Code::mismatch, "two blocks of level {} overlap: {}, and {}", range->level,
             describe_block(levels[range->level], std::min(other->index, range->index)),
             describe_block(levels[range->level], std::max(other->index, range->index)));
      }
      present |= std::uint64_t{1} << range->level;
    }
    for (const Range* range : covering) {
      const std::uint64_t coarser = present & ((std::uint64_t{1} << range->level) - 1);
      if (coarser == 0 || coarser >> (range->level - 1) != 0) continue;
      fail(Code::mismatch, "level {} has no parent: no block of level {} lies under part of {}",
           range->level, range->level - 1, describe_block(levels[range->level], range->index));
    }
  }).cut(range_of(levels[count - 1]));

  bool any_coarser = false;
  for (std::size_t level = 1; level < count; ++level) {
    any_coarser = any_coarser || levels[level - 1].box_count() > 0;
    if (levels[level].box_count() > 0 && levels[level - 1].box_count() == 0 &&
        (any_coarser || has_gap)) {
      fail(Code::mismatch, "level {} has no parent: no rank has a block of level {}", level,
           level - 1);
    }
  }
}

std::vector<base::Box> uncovered_boxes(const Layout& level, const Layout* finer) {
  const std::size_t axes = level.shape.size();
  std::vector<Range> ranges;
  add_ranges(ranges, level, 1);
  ranges = merged(std::move(ranges));
  if (finer != nullptr) {
    std::vector<Range> above;
    add_ranges(above, *finer, 1);
    for (Range range : merged(std::move(above))) {
      bool empty = false;
      for (std::size_t axis = 0; axis < axes; ++axis) {
        range.low[axis] = (range.low[axis] + finer->refinement - 1) / finer->refinement;
        range.high[axis] /= finer->refinement;
        empty = empty || range.low[axis] >= range.high[axis];
      }
      if (!empty) ranges.push_back(range);
    }
    std::vector<Range> parts;
    Partition(ranges, [&](const Range& part, const Partition::Covering& covering) {
      if (covering.size() == 1 && static_cast<int>(covering[0]->level) == level.level) {
        parts.push_back(part);
      }
    }).cut(range_of(level));
    ranges = merged(std::move(parts));
  }
  std::vector<base::Box> boxes;
  for (const Range& range : ranges) {
    base::Box& box = boxes.emplace_back();
    for (std::size_t axis = 0; axis < axes; ++axis) {
      box.start.push_back(range.low[axis]);
      box.count.push_back(range.high[axis] - range.low[axis]);
    }
  }
  return boxes;
}

std::vector<std::uint64_t> tiles_touched(const Layout& level, const base::Shape& tile) {
  std::vector<std::uint64_t> tiles;
  for (std::size_t index = 0; index < level.box_count(); ++index) {
    for_each_tile_touched(Samples::all_of(level.box(index)), tile, level.shape,
                          [&](std::uint64_t number) { tiles.push_back(number); });
  }
  std::sort(tiles.begin(), tiles.end());
  tiles.erase(std::unique(tiles.begin(), tiles.end()), tiles.end());
  return tiles;
}

BoxIndex::BoxIndex(const Layout& level) : level_(level), bin_(level.shape.size(), 1) {
  const std::size_t axes = bin_.size();
  for (std::size_t index = 0; index < level.box_count(); ++index) {
    for (std::size_t axis = 0; axis < axes; ++axis) {
      bin_[axis] = std::max(bin_[axis], level.row(index)[axes + axis]);
    }
  }
  bins_ = tile_counts(level.shape, bin_);
  for (std::size_t index = 0; index < level.box_count(); ++index) {
    entries_.emplace_back(tile_number(level.row(index), bin_, bins_), index);
  }
  std::sort(entries_.begin(), entries_.end());
}

std::vector<std::size_t> BoxIndex::find(const base::Box& region) const {
  std::vector<std::size_t> found;
  const Samples cells = Samples::all_of(region);
  const auto consider = [&](std::size_t index) {
    if (cells.touch(level_.row(index), level_.row(index) + bin_.size())) found.push_back(index);
  };
  Samples starts = cells;  // Where a box that overlaps the region may start.
  for (std::size_t axis = 0; axis < bin_.size(); ++axis) {
    const std::int64_t back = std::min(bin_[axis] - 1, region.start[axis]);
    starts.start[axis] -= back;
    starts.count[axis] += back;
  }
  if (base::volume(tile_counts(starts.count, bin_)) > entries_.size()) {
    for (std::size_t index = 0; index < entries_.size(); ++index) consider(index);
    return found;
  }
  for_each_tile_touched(starts, bin_, level_.shape, [&](std::uint64_t bin) {
    for (auto at = std::lower_bound(entries_.begin(), entries_.end(), std::pair(bin, size_t{0}));
         at != entries_.end() && at->first == bin; ++at) {
      consider(at->second);
    }
  });
  std::sort(found.begin(), found.end());
  return found;
}

std::uint64_t BoxIndex::cells_in(const base::Box& region) const {
  std::uint64_t cells = 0;
  for (const std::size_t index : find(region)) {
    cells += base::volume(base::overlap(level_.box(index), region).count);
  }
  return cells;
}

}  // namespace apio::format
