#include "fields/block_layout.hpp"

#include <algorithm>
#include <map>

#include "format/levels.hpp"

namespace apio::runtime {
namespace {

using base::Code;
using base::fail;
using base::Shape;

constexpr std::int64_t most_blocks = std::int64_t{1} << 24;  // Of all ranks.
constexpr std::int64_t most_ghosts = 1024;

void check_domain(const BlockArguments& given) {
  if (given.ndims < 1 || given.ndims > static_cast<int>(format::most_mesh_axes)) {
    fail(Code::argument, "ndims is {}, and must be 1 to {} for blocks", given.ndims,
         format::most_mesh_axes);
  }
  if (given.global_shape == nullptr) {
    fail(Code::argument, "global_shape must have {} numbers, and not be NULL", given.ndims);
  }
  const Shape shape(given.global_shape, given.global_shape + given.ndims);
  if (*std::min_element(shape.begin(), shape.end()) < 1 || !format::fits(shape, 1)) {
    fail(Code::argument, "global_shape is {}, and must have 1 to 2^56 cells",
         format::describe(shape));
  }
  if (given.refinement < 1 || given.refinement > format::most_refinement) {
    fail(Code::argument, "refinement is {}, and must be 1 to {}", given.refinement,
         format::most_refinement);
  }
  for (int axis = 0; given.ghosts != nullptr && axis < given.ndims; ++axis) {
    if (given.ghosts[axis] >= 0 && given.ghosts[axis] <= most_ghosts) continue;
    fail(Code::argument, "ghosts is {} on {}, and must be 0 to {}", given.ghosts[axis],
         format::describe_axis(axis, given.ndims), most_ghosts);
  }
  if (given.count < 0 || given.count > most_blocks) {
    fail(Code::argument, "count is {}, and must be 0 to {} blocks", given.count, most_blocks);
  }
  if (given.count > 0 && given.blocks == nullptr) fail(Code::argument, "blocks is NULL");
}

// The shape of each level that can be stored.
std::vector<Shape> level_shapes(const BlockArguments& given) {
  std::vector<Shape> shapes{{given.global_shape, given.global_shape + given.ndims}};
  while (given.refinement > 1 && shapes.size() < format::most_levels) {
    Shape finer = shapes.back();
    for (std::int64_t& length : finer) length *= given.refinement;
    if (!format::fits(finer, 1)) break;
    shapes.push_back(finer);
  }
  return shapes;
}

void check_block(const Block& block, const std::vector<Shape>& shapes, int refinement) {
  const std::int64_t number = format::shown_index(block.number);
  if (block.level < 0 || static_cast<std::size_t>(block.level) >= shapes.size()) {
    fail(Code::argument,
         "block {} has level {}; with refinement {} and this global_shape, the levels are 0 to {}",
         number, block.level, refinement, shapes.size() - 1);
  }
  const Shape& shape = shapes[block.level];
  const auto& [start, count] = block.box;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (start[axis] >= 0 && count[axis] >= 0 && count[axis] <= shape[axis] - start[axis]) continue;
    fail(Code::argument,
         "block {} has start ({}) and count {}, which is not inside the {} cells of level {}",
         number, format::describe_cell(start), format::describe(count), format::describe(shape),
         block.level);
  }
}

std::vector<Block> read_blocks(const BlockArguments& given, const std::vector<Shape>& shapes) {
  const auto axes = static_cast<std::size_t>(given.ndims);
  const Shape ghosts =
      given.ghosts != nullptr ? Shape(given.ghosts, given.ghosts + axes) : Shape(axes);
  std::map<Shape, std::shared_ptr<const LocalArray>> arrays;  // By the count.
  std::vector<Block> blocks;
  blocks.reserve(static_cast<std::size_t>(given.count));
  for (std::int64_t number = 0; number < given.count; ++number) {
    const apio_block& its = given.blocks[number];
    Block block{
        number, its.level, {{its.start, its.start + axes}, {its.count, its.count + axes}}, nullptr};
    check_block(block, shapes, given.refinement);
    if (base::volume(block.box.count) == 0) continue;
    std::shared_ptr<const LocalArray>& local = arrays[block.box.count];
    if (!local) {
      Shape shape = block.box.count;
      for (std::size_t axis = 0; axis < axes; ++axis) shape[axis] += 2 * ghosts[axis];
      local = std::make_shared<LocalArray>(LocalArray{shape, {ghosts, block.box.count}});
    }
    block.local = local;
    blocks.push_back(std::move(block));
  }
  return blocks;
}

// The boxes of each level are in rank order, and a rank's are in the order in which it lists them.
void gather_blocks(Team& team, const std::vector<Block>& mine,
                   std::vector<format::Layout>& levels) {
  std::vector<std::int64_t> rows;
  for (const Block& block : mine) {
    rows.insert(rows.end(), {team.rank(), block.level});
    rows.insert(rows.end(), block.box.start.begin(), block.box.start.end());
    rows.insert(rows.end(), block.box.count.begin(), block.box.count.end());
  }
  rows = team.gather(rows);
  team.together([&] {
    const std::size_t row_size = 2 + 2 * levels[0].shape.size();
    for (std::size_t i = 0; i < rows.size() / row_size; ++i) {
      const std::int64_t* row = &rows[i * row_size];
      format::Layout& level = levels[row[1]];
      level.owners.push_back(static_cast<std::uint32_t>(row[0]));
      level.order.push_back(static_cast<std::uint32_t>(i));
      level.boxes.insert(level.boxes.end(), row + 2, row + row_size);
    }
    if (team.root()) format::check_levels(levels.data(), levels.size());
  });
}

}  // namespace

std::shared_ptr<Layout> make_block_layout(Team& team, const BlockArguments& given) {
  auto layout = std::make_shared<Layout>();
  std::vector<Shape> shapes;
  team.together([&] {
    check_domain(given);
    shapes = level_shapes(given);
    layout->blocks = read_blocks(given, shapes);
  });
  team.require_same("the global shape and the refinement",
                    fmt::format("{} refined by {}", format::describe(shapes[0]), given.refinement));
  std::int64_t total = given.count;
  MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT64_T, MPI_SUM, team.comm());
  if (total > most_blocks) {
    fail(Code::argument, "the ranks have {} blocks, and may have at most {}", total, most_blocks);
  }
  int finest = 0;
  for (const Block& block : layout->blocks) finest = std::max(finest, block.level);
  MPI_Allreduce(MPI_IN_PLACE, &finest, 1, MPI_INT, MPI_MAX, team.comm());

  std::vector<format::Layout> levels;
  for (int level = 0; level <= finest; ++level) {
    levels.push_back({format::LayoutKind::blocks, shapes[level], {}});
    levels.back().level = level;
    levels.back().refinement = given.refinement;
  }
  gather_blocks(team, layout->blocks, levels);
  std::stable_sort(layout->blocks.begin(), layout->blocks.end(),
                   [](const Block& a, const Block& b) { return a.level < b.level; });
  layout->global = std::move(levels.front());
  layout->finer.assign(std::make_move_iterator(levels.begin() + 1),
                       std::make_move_iterator(levels.end()));
  return layout;
}

}  // namespace apio::runtime
