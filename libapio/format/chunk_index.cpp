#include "format/chunk_index.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "format/tiles.hpp"

namespace apio::format {
namespace {

constexpr std::uint64_t no_address = UINT64_MAX;

struct NodeHeader {
  char signature[4];
  std::uint8_t kind;  // 1 is for chunks.
  std::uint8_t level;
  std::uint16_t children;
  std::uint64_t left_sibling;
  std::uint64_t right_sibling;
};

// A key is a chunk's stored size and filter mask, in one word, and then its start. HDF5 counts the
// components as an axis, and the bytes of a number as another.
std::size_t key_words(const Array& array, const base::Shape& chunk) {
  return 1 + chunk.size() + (array.components > 1 ? 1 : 0) + 1;
}

}  // namespace

base::Shape regular_box_shape(const Layout& layout) {
  const std::size_t axes = layout.shape.size();
  base::Shape shape;
  for (std::size_t index = 0; index < layout.box_count(); ++index) {
    const std::int64_t* start = layout.row(index);
    const std::int64_t* count = start + axes;
    if (base::volume(count, axes) == 0) continue;
    if (shape.empty()) shape.assign(count, count + axes);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      if (count[axis] != shape[axis] || start[axis] % shape[axis] != 0) return {};
    }
  }
  return shape;
}

base::Shape chunk_shape(const Schema& schema, std::size_t array) {
  const Array& stored = schema.arrays[array];
  if (schema.block_count(array) == 0 || !schema.subfiles.empty()) return {};
  const base::Shape shape =
      stored.tiled() ? stored.tile : regular_box_shape(schema.layout_of(array));
  return base::volume(shape) * stored.cell_size() <= UINT32_MAX ? shape : base::Shape();
}

unsigned half_node_for(const Schema& schema) {
  std::size_t most = 0;
  for (std::size_t array = 0; array < schema.arrays.size(); ++array) {
    most = std::max(most, schema.block_count(array));
  }
  return static_cast<unsigned>(std::clamp<std::size_t>((most + 1) / 2, 2, 16));
}

std::uint64_t ChunkTree::node_size(const Schema& schema, unsigned half_node) const {
  const std::uint64_t key = key_words(schema.arrays[array], chunk);
  return sizeof(NodeHeader) + ((key + 1) * 2 * half_node + key) * sizeof(std::uint64_t);
}

std::uint64_t ChunkTree::size(const Schema& schema, unsigned half_node) const {
  std::uint64_t nodes = 0;
  std::uint64_t in_level = chunks;
  do {
    in_level = base::divide_up(in_level, std::uint64_t{2} * half_node);
    nodes += in_level;
  } while (in_level > 1);
  return nodes * node_size(schema, half_node);
}

std::vector<std::byte> ChunkTree::build(const Schema& schema, unsigned half_node,
                                        const std::vector<BlockRecord>& records) const {
  const Array& stored = schema.arrays[array];
  const std::size_t key = key_words(stored, chunk);
  const std::size_t entry = key + 1;

  // One level as its nodes hold it: key, child's address, key, ... and a last key past all chunks.
  std::vector<std::uint64_t> level(records.size() * entry + key);
  const base::Shape counts = tile_counts(schema.layout_of(array).shape, chunk);
  base::Shape tile_start;
  const auto start_of = [&](const BlockRecord& record) {
    if (!stored.tiled()) return schema.layout_of(array).row(record.block);
    tile_start = schema.block_box(array, record.block).start;
    return std::as_const(tile_start).data();
  };
  std::vector<std::pair<std::uint64_t, const BlockRecord*>> in_order;
  in_order.reserve(records.size());
  for (const BlockRecord& record : records) {
    in_order.emplace_back(tile_number(start_of(record), chunk, counts), &record);
  }
  std::sort(in_order.begin(), in_order.end());
  for (std::size_t i = 0; i < in_order.size(); ++i) {
    const BlockRecord& record = *in_order[i].second;
    std::uint64_t* words = &level[i * entry];
    words[0] = record.stored.size;
    std::copy_n(start_of(record), chunk.size(), words + 1);
    words[key] = record.stored.offset;
  }
  std::uint64_t* last = &level[records.size() * entry + 1];
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) *last++ = counts[axis] * chunk[axis];
  if (stored.components > 1) *last++ = stored.components;
  *last = size_of(stored.type);

  const std::uint64_t node = node_size(schema, half_node);
  const std::size_t most = std::size_t{2} * half_node;
  std::vector<std::byte> bytes(size(schema, half_node));
  std::uint64_t used = 0;
  for (std::uint8_t height = 0; used < bytes.size(); ++height) {
    const std::size_t total = level.size() / entry;
    std::vector<std::uint64_t> above;
    for (std::size_t first = 0; first < total; first += most, used += node) {
      const std::size_t count = std::min(most, total - first);
      const std::uint64_t address = offset + used;
      const NodeHeader header{{'T', 'R', 'E', 'E'},
                              1,
                              height,
                              static_cast<std::uint16_t>(count),
                              first > 0 ? address - node : no_address,
                              first + count < total ? address + node : no_address};
      const std::uint64_t* words = &level[first * entry];
      std::memcpy(&bytes[used], &header, sizeof header);
      std::memcpy(&bytes[used + sizeof header], words, (count * entry + key) * sizeof *words);
      above.insert(above.end(), words, words + key);
      above.push_back(address);
    }
    above.insert(above.end(), &level[total * entry], level.data() + level.size());
    level = std::move(above);
  }
  return bytes;
}

}  // namespace apio::format
