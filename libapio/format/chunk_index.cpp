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
std::size_t key_words(const ChunkTree& tree) {
  return 1 + tree.chunk.size() + (tree.components > 1 ? 1 : 0) + 1;
}

// Empty unless the boxes all have one shape, and lie on a grid of that shape.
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

// Empty unless each block can be a chunk.
base::Shape chunk_shape(const Schema& schema, std::size_t array) {
  const Array& stored = schema.arrays[array];
  const base::Shape shape =
      stored.tiled() ? stored.tile : regular_box_shape(schema.layout_of(array));
  const std::uint64_t most = stored.codec == Codec::raw ? UINT32_MAX : stored.chunk_size;
  return base::volume(shape) * stored.cell_size() <= most ? shape : base::Shape();
}

ChunkTree tree_of(const Schema& schema, std::size_t array) {
  const Array& stored = schema.arrays[array];
  const Layout& layout = schema.layout_of(array);
  ChunkTree tree{array, false, layout.shape, chunk_shape(schema, array), stored.components, {}};
  tree.flat = tree.chunk.empty();
  if (tree.flat && stored.codec == Codec::raw) return tree;
  const base::Shape counts = tree.flat ? base::Shape() : tile_counts(tree.shape, tree.chunk);
  for (std::size_t block = 0, count = schema.block_count(array); block < count; ++block) {
    const std::uint64_t size = schema.block_size(array, block);
    tree.first_chunks.push_back(tree.flat ? tree.chunks
                                : !stored.tiled()
                                    ? tile_number(layout.row(block), tree.chunk, counts)
                                : layout.sparse() ? stored.stored_tiles[block]
                                                  : block);
    tree.chunks += tree.flat ? base::divide_up(size, stored.chunk_size) : size > 0 ? 1 : 0;
  }
  if (!tree.flat) return tree;
  tree.chunk = {static_cast<std::int64_t>(stored.chunk_size / size_of(stored.type))};
  tree.shape = {static_cast<std::int64_t>(tree.chunks) * tree.chunk[0]};
  tree.components = 1;
  return tree;
}

}  // namespace

// Nodes are stored at full size, so a snapshot with few chunks gets small ones.
std::vector<ChunkTree> chunk_trees(const Schema& schema) {
  std::vector<ChunkTree> trees;
  std::uint64_t most = 0;
  for (std::size_t array = 0; array < schema.arrays.size() && schema.subfiles.empty(); ++array) {
    ChunkTree tree = tree_of(schema, array);
    most = std::max(most, tree.chunks);
    if (tree.chunks > 0) trees.push_back(std::move(tree));
  }
  for (ChunkTree& tree : trees) tree.half_node = std::clamp<std::uint64_t>((most + 1) / 2, 2, 16);
  return trees;
}

std::uint64_t place_trees(std::vector<ChunkTree>& trees, std::uint64_t offset) {
  for (ChunkTree& tree : trees) tree.offset = std::exchange(offset, offset + tree.size());
  return offset;
}

std::uint64_t ChunkTree::node_size() const {
  const std::uint64_t key = key_words(*this);
  return sizeof(NodeHeader) + ((key + 1) * 2 * half_node + key) * sizeof(std::uint64_t);
}

std::uint64_t ChunkTree::size() const {
  std::uint64_t nodes = 0;
  std::uint64_t in_level = chunks;
  do {
    in_level = base::divide_up(in_level, std::uint64_t{2} * half_node);
    nodes += in_level;
  } while (in_level > 1);
  return nodes * node_size();
}

std::vector<std::byte> ChunkTree::build(const Array& stored, std::vector<Chunk> all) const {
  constexpr std::uint64_t both_filters_skipped = std::uint64_t{3} << 32;
  const std::size_t key = key_words(*this);
  const std::size_t entry = key + 1;

  // One level as its nodes hold it: key, child's address, key, ... and a last key past all chunks.
  std::vector<std::uint64_t> level(all.size() * entry + key);
  const base::Shape counts = tile_counts(shape, chunk);
  std::sort(all.begin(), all.end(),
            [](const Chunk& a, const Chunk& b) { return a.number < b.number; });
  for (std::size_t i = 0; i < all.size(); ++i) {
    auto [number, extent] = all[i];
    std::uint64_t* words = &level[i * entry];
    words[0] = extent.size | (extent.size == stored.chunk_size ? both_filters_skipped : 0);
    for (std::size_t axis = chunk.size(); axis-- > 0; number /= counts[axis]) {
      words[1 + axis] = number % counts[axis] * chunk[axis];
    }
    words[key] = extent.offset;
  }
  std::uint64_t* last = &level[all.size() * entry + 1];
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) *last++ = counts[axis] * chunk[axis];
  if (components > 1) *last++ = components;
  *last = size_of(stored.type);

  const std::uint64_t node = node_size();
  const std::size_t most = std::size_t{2} * half_node;
  std::vector<std::byte> bytes(size());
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
