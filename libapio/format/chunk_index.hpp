// HDF5's index of the blocks that it reads as chunks, built from their records.
//
// A commit runs on a thread that may not call HDF5, and only then is it known where compressed
// blocks lie. So HDF5 lays out each chunked dataset with no chunks, and AP-IO supplies its index: a
// version 1 B-tree of the HDF5 file format specification, which has no checksums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "format/block.hpp"

namespace apio::format {

// Empty unless the boxes all have one shape, and lie on a grid of that shape.
base::Shape regular_box_shape(const Layout& layout);
// The shape of the array's chunks, in cells. Empty unless its blocks can be chunks: they must be
// regular, be under 4 GiB, and lie in the snapshot's own file.
base::Shape chunk_shape(const Schema& schema, std::size_t array);

// The file's setting for the size of a node, which holds up to twice this many children. Nodes are
// stored at full size, so a snapshot with few blocks gets small ones.
unsigned half_node_for(const Schema& schema);

struct ChunkTree {
  std::size_t array = 0;
  base::Shape chunk;
  std::uint64_t chunks = 0;  // That are stored.
  std::uint64_t offset = 0;  // Of its nodes. The root is the last.

  // In bytes: of all nodes, and of one.
  std::uint64_t size(const Schema& schema, unsigned half_node) const;
  std::uint64_t node_size(const Schema& schema, unsigned half_node) const;
  // `records` has one for each chunk, in any order.
  std::vector<std::byte> build(const Schema& schema, unsigned half_node,
                               const std::vector<BlockRecord>& records) const;
};

}  // namespace apio::format
