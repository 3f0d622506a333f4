#include <algorithm>
#include <cstring>

#include "base/pages.hpp"
#include "compare.hpp"
#include "format/block_reader.hpp"

namespace apio::tool {
namespace {

// Cuts `region` into boxes of at most `most` cells that follow each other in C order. The part of
// any block in such a slab is one run of its bytes, and the next slab's part follows it. So only
// the granules at the ends of a run are read twice, however long an axis is.
template <class Visit>
bool for_each_slab(const base::Box& region, std::uint64_t most, const Visit& visit) {
  if (base::volume(region.count) == 0) return true;
  std::size_t cut = region.count.size() - 1;
  std::uint64_t thickness = most;
  for (; cut > 0 && static_cast<std::uint64_t>(region.count[cut]) <= thickness; --cut) {
    thickness /= region.count[cut];
  }
  const auto end = [&](std::size_t axis) { return region.start[axis] + region.count[axis]; };
  base::Box slab = region;
  std::fill_n(slab.count.begin(), cut, 1);
  for (;;) {
    slab.count[cut] = std::min<std::int64_t>(thickness, end(cut) - slab.start[cut]);
    if (!visit(slab)) return false;
    for (std::size_t axis = cut; (slab.start[axis] += slab.count[axis]) == end(axis); --axis) {
      if (axis == 0) return true;
      slab.start[axis] = region.start[axis];
    }
  }
}

// Shows `visit` each slab of both sides, until it returns false.
template <class Visit>
bool walk(const Comparison& job, const Visit& visit) {
  const Side& a = job.sides[0];
  const Side& b = job.sides[1];
  const std::uint64_t cell_a = a.array().cell_size();
  const std::uint64_t cell_b = b.array().cell_size();
  // Equal blocks are read straight through, and best in slabs that stay in the cache.
  const bool same_blocks = a.layout().boxes == b.layout().boxes;
  const std::uint64_t room = same_blocks ? std::uint64_t{1} << 20 : job.memory;
  const std::uint64_t most =
      std::max<std::uint64_t>(std::min(room / (cell_a + cell_b), a.cells()), 1);
  const base::Pages slab_a(most * cell_a);
  const base::Pages slab_b(most * cell_b);
  const auto show_slab = [&](const base::Box& slab) {
    job.progress.advance(2 * base::volume(slab.count));
    return visit(slab, slab_a.data(), slab_b.data());
  };

  if (!same_blocks) {
    const base::Shape origin(a.layout().shape.size());
    return for_each_slab({origin, a.layout().shape}, most, [&](const base::Box& slab) {
      a.reader.read_box(a.index, slab, {slab_a.data(), slab.count, origin});
      b.reader.read_box(b.index, slab, {slab_b.data(), slab.count, origin});
      return show_slab(slab);
    });
  }
  for (std::size_t rank = 0; rank < a.reader.schema().ranks; ++rank) {
    format::BlockReader block_a(a.reader, a.index, rank);
    format::BlockReader block_b(b.reader, b.index, rank);
    std::uint64_t done = 0;
    const bool more = for_each_slab(a.layout().box(rank), most, [&](const base::Box& slab) {
      const std::uint64_t cells = base::volume(slab.count);
      block_a.read(done * cell_a, cells * cell_a, slab_a.data());
      block_b.read(done * cell_b, cells * cell_b, slab_b.data());
      done += cells;
      return show_slab(slab);
    });
    if (!more) return false;
  }
  return true;
}

}  // namespace

void compare_arrays(const Comparison& job, Differences& differences) {
  const std::uint64_t components = job.sides[0].array().components;
  walk(job, [&](const base::Box& slab, const std::byte* a, const std::byte* b) {
    differences.add(a, b, base::volume(slab.count) * components, [&](std::uint64_t index) {
      base::Shape where = slab.start;
      where.push_back(static_cast<std::int64_t>(index % components));
      index /= components;
      for (std::size_t axis = slab.count.size(); axis-- > 0; index /= slab.count[axis]) {
        where[axis] += static_cast<std::int64_t>(index % slab.count[axis]);
      }
      return where;
    });
    return true;
  });
}

bool identical(const Comparison& job) {
  if (job.sides[0].layout().shape != job.sides[1].layout().shape) return false;
  const std::size_t cell_size = job.sides[0].array().cell_size();
  return walk(job, [&](const base::Box& slab, const std::byte* a, const std::byte* b) {
    return std::memcmp(a, b, base::volume(slab.count) * cell_size) == 0;
  });
}

}  // namespace apio::tool
