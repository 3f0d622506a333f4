#include <algorithm>
#include <cstring>

#include "base/pages.hpp"
#include "compare.hpp"
#include "format/block_reader.hpp"
#include "format/tiles.hpp"

namespace apio::tool {
namespace {

// Shows `visit` each slab of both sides, until it returns false.
template <class Visit>
bool walk(const Comparison& job, const Visit& visit) {
  const Side& a = job.sides[0];
  const Side& b = job.sides[1];
  const std::uint64_t cell_a = a.array().cell_size();
  const std::uint64_t cell_b = b.array().cell_size();
  // Equal blocks are read straight through, and best in slabs that stay in the cache.
  const bool same_blocks =
      !a.array().tiled() && !b.array().tiled() && a.layout().boxes == b.layout().boxes;
  const std::uint64_t room = same_blocks ? std::uint64_t{1} << 20 : job.memory;
  // With slabs of whole chunks, each is inflated once.
  const format::Array& leader = a.array().tiled() ? a.array() : b.array();
  const base::Shape unit = leader.tiled() ? leader.tile : base::Shape(a.layout().shape.size(), 1);
  const std::uint64_t most =
      std::max(std::min(room / (cell_a + cell_b), a.cells()), base::volume(unit));
  const base::Pages slab_a(most * cell_a);
  const base::Pages slab_b(most * cell_b);
  const auto for_each_slab = [&](const base::Box& region, const auto& take) {
    return format::for_each_tile(region, format::slab_of(unit, region.count, most), take);
  };
  const auto show_slab = [&](const base::Box& slab) {
    job.progress.advance(2 * base::volume(slab.count));
    return visit(slab, slab_a.data(), slab_b.data());
  };

  const auto read_region = [&](const base::Box& region) {
    return for_each_slab(region, [&](const base::Box& slab) {
      a.reader.read_packed(a.index, slab, slab_a.data());
      b.reader.read_packed(b.index, slab, slab_b.data());
      return show_slab(slab);
    });
  };
  if (!same_blocks && !a.layout().sparse()) return read_region(format::whole(a.layout().shape));
  for (std::size_t block = 0; !same_blocks && block < a.layout().box_count(); ++block) {
    const base::Box box = a.layout().box(block);
    for (const std::size_t other : b.reader.box_index(b.array().layout).find(box)) {
      if (!read_region(base::overlap(box, b.layout().box(other)))) return false;
    }
  }
  for (std::size_t block = 0; same_blocks && block < a.layout().box_count(); ++block) {
    if (a.reader.schema().block_size(a.index, block) == 0) continue;
    format::BlockReader block_a(a.reader, {a.index, block});
    format::BlockReader block_b(b.reader, {b.index, block});
    std::uint64_t done = 0;
    const bool more = for_each_slab(a.layout().box(block), [&](const base::Box& slab) {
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
