#include "support/forest.hpp"

#include <algorithm>
#include <functional>

namespace apio::test {
namespace {

constexpr std::int64_t ghost_value = -7;

// Calls `visit` with each cell of the box, in C order.
void for_each_cell(const std::int64_t* start, const std::int64_t* count, std::size_t axes,
                   const std::function<void(const Axes&)>& visit) {
  Axes cell(axes);
  for (std::int64_t index = 0; index < product({count, count + axes}); ++index) {
    std::int64_t rest = index;
    for (std::size_t axis = axes; axis-- > 0; rest /= count[axis])
      cell[axis] = start[axis] + rest % count[axis];
    visit(cell);
  }
}

std::int64_t index_of(const Axes& cell, const Axes& shape) {
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < cell.size(); ++axis) index = index * shape[axis] + cell[axis];
  return index;
}

}  // namespace

Forest Forest::random(Random& shared) {
  Forest forest;
  for (auto axes = shared.between(1, 3); axes > 0; --axes) {
    forest.shape.push_back(4 * shared.between(1, 2));
    forest.ghosts.push_back(shared.between(0, 2));
  }
  forest.refinement = forest.shape.size() < 3 && shared.one_in(3) ? 3 : 2;
  return forest.regridded(shared);
}

Forest Forest::regridded(Random& shared) const {
  Forest next{shape, refinement, ghosts, {}};
  const std::size_t axes = shape.size();
  const bool leaves = shared.one_in(2);
  const bool uneven = shared.one_in(2);
  const std::function<void(const apio_block&)> grow = [&](const apio_block& block) {
    // The last child of a block is never refined, so that no level is left empty between two
    // others.
    const bool last = block.level > 0 && (block.start[0] / 4 + 1) % refinement == 0;
    const bool refined = block.level < 2 && !last && shared.one_in(2 + 2 * block.level);
    if (!refined || !leaves) {
      apio_block first = block;
      apio_block second = block;
      first.count[0] = uneven ? shared.between(0, 4) : 4;
      second.start[0] += first.count[0];
      second.count[0] -= first.count[0];
      next.blocks.insert(next.blocks.end(), {first, second});
    }
    const Axes zeros(axes);
    const Axes children(axes, refined ? refinement : 0);
    for_each_cell(zeros.data(), children.data(), axes, [&](const Axes& child) {
      apio_block finer = block;
      ++finer.level;
      for (std::size_t axis = 0; axis < axes; ++axis)
        finer.start[axis] = block.start[axis] * refinement + 4 * child[axis];
      grow(finer);
    });
  };
  const Axes zeros(axes);
  Axes roots = shape;
  for (std::int64_t& length : roots) length /= 4;
  for_each_cell(zeros.data(), roots.data(), axes, [&](const Axes& root) {
    apio_block block{0, {}, {4, 4, 4}};
    for (std::size_t axis = 0; axis < axes; ++axis) block.start[axis] = 4 * root[axis];
    grow(block);
  });
  return next;
}

Forest Forest::row(std::int64_t count, std::int64_t length) {
  Forest forest{{count * length}, 2, {0}, {}};
  for (std::int64_t i = 0; i < count; ++i) forest.blocks.push_back({0, {i * length}, {length}});
  return forest;
}

std::int64_t Forest::number(int version, int level, const Axes& cell) {
  return (index_of(cell, Axes(cell.size(), 1000)) * 10 + level) * 1000 + version;
}

void BlockField::deal(const Forest& forest, int size, int turn) {
  forest_ = forest;
  blocks.clear();
  arrays.clear();
  for (std::size_t i = 0; i < forest.blocks.size(); ++i) {
    if (static_cast<int>((i / 2 + turn) % size) != rank()) continue;
    blocks.push_back(forest.blocks[i]);
    arrays.push_back(contents(arrays.size(), 0));
  }
}

std::vector<std::int64_t> BlockField::contents(std::size_t index, int version) const {
  const apio_block& block = blocks[index];
  const std::size_t axes = forest_.shape.size();
  Axes shape(block.count, block.count + axes);
  for (std::size_t axis = 0; axis < axes; ++axis) shape[axis] += 2 * forest_.ghosts[axis];
  std::vector<std::int64_t> numbers(product(shape), ghost_value);
  for_each_cell(block.start, block.count, axes, [&](const Axes& cell) {
    Axes local = cell;
    for (std::size_t axis = 0; axis < axes; ++axis)
      local[axis] += forest_.ghosts[axis] - block.start[axis];
    numbers[index_of(local, shape)] = Forest::number(version, block.level, cell);
  });
  return numbers;
}

int BlockField::make_layout(apio_stream* stream, apio_layout** layout) const {
  return apio_block_layout(stream, static_cast<int>(forest_.shape.size()), forest_.shape.data(),
                           forest_.refinement, forest_.ghosts.data(),
                           static_cast<std::int64_t>(blocks.size()), blocks.data(), layout);
}

void BlockField::add_to(apio_stream* stream, const char* name) {
  apio_layout* layout = nullptr;
  EXPECT_OK(make_layout(stream, &layout));
  const auto locate = [](void* self, std::int64_t block) -> void* {
    return static_cast<BlockField*>(self)->arrays.at(block).data();
  };
  EXPECT_OK(apio_add_block_field(stream, name, locate, this, APIO_I64, 1, layout));
}

void BlockField::give_layout(apio_stream* stream, const char* name) const {
  apio_layout* layout = nullptr;
  EXPECT_OK(make_layout(stream, &layout));
  EXPECT_OK(apio_set_layout(stream, name, nullptr, layout));
  EXPECT_OK(apio_free_layout(stream, layout));
}

void BlockField::fill(int version, bool marked) {
  for (std::size_t block = 0; block < arrays.size(); ++block) {
    if (marked) apio_iwait(arrays[block].data());
    const std::vector<std::int64_t> numbers = contents(block, version);
    std::copy(numbers.begin(), numbers.end(), arrays[block].begin());
    if (marked) apio_iwrite(arrays[block].data());
  }
}

bool BlockField::holds(int version) const {
  for (std::size_t block = 0; block < arrays.size(); ++block) {
    if (arrays[block] != contents(block, version)) return false;
  }
  return true;
}

testing::AssertionResult holds(const Results& results, std::int64_t step, const Forest& forest,
                               int version) {
  const std::size_t axes = forest.shape.size();
  int finest = 0;
  for (const apio_block& block : forest.blocks) finest = std::max(finest, block.level);
  Axes shape = forest.shape;
  for (int level = 0; level <= finest; ++level) {
    std::vector<std::int64_t> wanted(product(shape), INT64_MIN);
    for (const apio_block& block : forest.blocks) {
      if (block.level != level) continue;
      for_each_cell(block.start, block.count, axes, [&](const Axes& cell) {
        wanted[index_of(cell, shape)] = Forest::number(version, level, cell);
      });
    }
    const Dataset stored = results.read(
        step, level == 0 ? "fields/u" : "levels/" + std::to_string(level) + "/fields/u");
    if (stored.shape != shape || stored.as<std::int64_t>() != wanted) {
      return testing::AssertionFailure() << "level " << level << " of step " << step << " is wrong";
    }
    for (std::int64_t& length : shape) length *= forest.refinement;
  }
  return testing::AssertionSuccess();
}

}  // namespace apio::test
