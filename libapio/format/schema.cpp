#include "format/schema.hpp"

#include <fmt/format.h>

#include "format/tiles.hpp"

namespace apio::format {

std::size_t size_of(Type type) {
  if (type == Type::u8) return 1;
  return type == Type::f32 || type == Type::i32 ? 4 : 8;
}

std::string_view name_of(Type type) {
  constexpr std::string_view names[] = {"f32", "f64", "i32", "i64", "u8"};
  return names[static_cast<int>(type) - 1];
}

bool fits(const base::Shape& shape, std::uint64_t cell_size) {
  std::uint64_t size = cell_size;
  for (const std::int64_t length : shape) {
    // An empty axis counts as one cell, so that no partial product can overflow either.
    const auto factor = static_cast<std::uint64_t>(std::max<std::int64_t>(length, 1));
    if (size > largest_array / factor) return false;
    size *= factor;
  }
  return true;
}

std::string describe(const base::Shape& shape) {
  return fmt::format("{}", fmt::join(shape, " x "));
}

base::Box Layout::box(std::size_t index) const {
  const std::int64_t* start = boxes.data() + index * 2 * shape.size();
  const std::int64_t* count = start + shape.size();
  return {{start, count}, {count, count + shape.size()}};
}

std::size_t Schema::block_count(std::size_t array) const {
  if (!arrays[array].tiled()) return layout_of(array).box_count();
  return base::volume(tile_counts(layout_of(array).shape, arrays[array].tile));
}

std::size_t Schema::block_owner(std::size_t array, std::size_t block) const {
  return arrays[array].tiled() ? 0 : layout_of(array).owner(block);
}

base::Box Schema::block_box(std::size_t array, std::size_t block) const {
  if (!arrays[array].tiled()) return layout_of(array).box(block);
  base::Box box = whole(arrays[array].tile);
  const base::Shape counts = tile_counts(layout_of(array).shape, box.count);
  for (std::size_t axis = counts.size(); axis-- > 0; block /= counts[axis]) {
    box.start[axis] = static_cast<std::int64_t>(block % counts[axis]) * box.count[axis];
  }
  return box;
}

std::uint64_t Schema::block_size(std::size_t array, std::size_t block) const {
  return base::volume(block_box(array, block).count) * arrays[array].cell_size();
}

}  // namespace apio::format
