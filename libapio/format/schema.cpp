#include "format/schema.hpp"

#include <fmt/format.h>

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

base::Box Layout::box(std::size_t rank) const {
  const std::int64_t* start = boxes.data() + rank * 2 * shape.size();
  const std::int64_t* count = start + shape.size();
  return {{start, count}, {count, count + shape.size()}};
}

std::uint64_t Schema::block_size(std::size_t array, std::size_t rank) const {
  return base::volume(layouts[arrays[array].layout].box(rank).count) * arrays[array].cell_size();
}

}  // namespace apio::format
