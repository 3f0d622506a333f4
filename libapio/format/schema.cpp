#include "format/schema.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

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

void fill_with_no_data(Type type, std::byte* out, std::uint64_t numbers) {
  const auto fill = [&](auto number) {
    for (std::uint64_t i = 0; i < numbers; ++i) {
      std::memcpy(out + i * sizeof number, &number, sizeof number);
    }
  };
  if (type == Type::f32) fill(std::numeric_limits<float>::quiet_NaN());
  if (type == Type::f64) fill(std::numeric_limits<double>::quiet_NaN());
  if (type == Type::i32) fill(std::numeric_limits<std::int32_t>::min());
  if (type == Type::i64) fill(std::numeric_limits<std::int64_t>::min());
  if (type == Type::u8) fill(std::numeric_limits<std::uint8_t>::max());
}

std::uint64_t Layout::stored_cells() const {
  if (!sparse()) return base::volume(shape);
  std::uint64_t cells = 0;
  for (std::size_t index = 0; index < box_count(); ++index) {
    cells += base::volume(row(index) + shape.size(), shape.size());
  }
  return cells;
}

base::Box Layout::box(std::size_t index) const {
  const std::int64_t* start = boxes.data() + index * 2 * shape.size();
  const std::int64_t* count = start + shape.size();
  return {{start, count}, {count, count + shape.size()}};
}

std::optional<std::size_t> Schema::find_field(std::string_view name, int level) const {
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (!arrays[i].holds_ids() && arrays[i].name == name && layout_of(i).level == level) return i;
  }
  return std::nullopt;
}

bool Schema::is_rounded(std::string_view field) const {
  return std::any_of(attributes.begin(), attributes.end(),
                     [&](const Attribute& each) { return each.is_bound() && each.owner == field; });
}

int Schema::levels_of(std::size_t array) const {
  int levels = 1;
  while (array + levels < arrays.size() && layout_of(array + levels).level == levels) ++levels;
  return levels;
}

std::vector<std::size_t> Schema::arrays_of(const Vector& vector, int level) const {
  std::vector<std::size_t> found;
  for (const std::string& name : vector.fields) {
    const std::optional<std::size_t> array = find_field(name, level);
    if (!array) return {};
    found.push_back(*array);
    if (arrays[*array].components != 1 || arrays[*array].type != arrays[found[0]].type ||
        layout_of(*array).shape != layout_of(found[0]).shape) {
      return {};
    }
  }
  return found;
}

std::size_t Schema::block_count(std::size_t array) const {
  if (!arrays[array].tiled()) return layout_of(array).box_count();
  if (layout_of(array).sparse()) return arrays[array].stored_tiles.size();
  return base::volume(tile_counts(layout_of(array).shape, arrays[array].tile));
}

std::size_t Schema::block_owner(std::size_t array, std::size_t block) const {
  return arrays[array].tiled() ? 0 : layout_of(array).owner(block);
}

base::Box Schema::block_box(std::size_t array, std::size_t block) const {
  if (!arrays[array].tiled()) return layout_of(array).box(block);
  if (layout_of(array).sparse()) block = arrays[array].stored_tiles[block];
  base::Box box = whole(arrays[array].tile);
  const base::Shape counts = tile_counts(layout_of(array).shape, box.count);
  for (std::size_t axis = counts.size(); axis-- > 0; block /= counts[axis]) {
    box.start[axis] = static_cast<std::int64_t>(block % counts[axis]) * box.count[axis];
  }
  return box;
}

std::uint64_t Schema::block_size(std::size_t array, std::size_t block) const {
  const std::size_t axes = layout_of(array).shape.size();
  const std::int64_t* count =
      arrays[array].tiled() ? arrays[array].tile.data() : layout_of(array).row(block) + axes;
  return base::volume(count, axes) * arrays[array].cell_size();
}

}  // namespace apio::format
