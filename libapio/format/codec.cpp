#include "format/codec.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>

#include "format/block.hpp"

namespace apio::format {
namespace {

// To shuffle is to transpose a matrix of bytes that has a row for each number.
void transpose(const std::byte* from, std::size_t rows, std::size_t columns, std::byte* to) {
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) to[column * rows + row] = *from++;
  }
}

}  // namespace

base::Shape tile_for(base::Shape shape, std::uint64_t cell_size) {
  for (std::int64_t& length : shape) length = std::max<std::int64_t>(length, 1);
  while (base::volume(shape) > std::max<std::uint64_t>(granule_size / cell_size, 1)) {
    std::int64_t& longest = *std::max_element(shape.begin(), shape.end());
    longest -= longest / 2;
  }
  return shape;
}

std::uint64_t encoded_bound(std::uint64_t size) {
  return size + size / 4 + 64;
}

std::vector<std::byte> encode(const std::vector<std::byte>& block, Type type) {
  std::vector<std::byte> shuffled(block.size());
  transpose(block.data(), block.size() / size_of(type), size_of(type), shuffled.data());
  uLongf size = encoded_bound(block.size());
  std::vector<std::byte> encoded(size);
  // The output has room for the worst case, so this can fail only for lack of memory.
  if (compress2(reinterpret_cast<Bytef*>(encoded.data()), &size,
                reinterpret_cast<const Bytef*>(shuffled.data()), shuffled.size(),
                deflate_level) != Z_OK) {
    throw std::bad_alloc();
  }
  encoded.resize(size);
  return encoded;
}

bool decode(const std::vector<std::byte>& encoded, Type type, std::byte* out, std::size_t size) {
  std::vector<std::byte> shuffled(size);
  uLongf inflated = size;
  const int result = uncompress(reinterpret_cast<Bytef*>(shuffled.data()), &inflated,
                                reinterpret_cast<const Bytef*>(encoded.data()), encoded.size());
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  if (result != Z_OK || inflated != size) return false;
  transpose(shuffled.data(), size_of(type), size / size_of(type), out);
  return true;
}

}  // namespace apio::format
