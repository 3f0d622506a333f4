// HDF5's index of the chunks of a dataset.
//
// A commit runs on a thread that may not call HDF5, and only then is it known where compressed
// chunks lie. So HDF5 lays out each chunked dataset with no chunks, and AP-IO supplies its index: a
// version 1 B-tree of the HDF5 file format specification, which has no checksums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "format/block.hpp"

namespace apio::format {

// The chunked dataset of one array. It is the array itself if each block is a chunk. Otherwise it
// is `flat`: it has one axis, along which the blocks' chunks follow each other.
struct ChunkTree {
  std::size_t array = 0;
  bool flat = false;
  base::Shape shape;
  base::Shape chunk;
  int components = 1;
  std::vector<std::uint64_t> first_chunks;  // Of each block, in C order among the dataset's.
  std::uint64_t chunks = 0;                 // That are stored.
  unsigned half_node = 0;    // The file's setting. A node holds up to twice this many children.
  std::uint64_t offset = 0;  // Of its nodes. The root is the last.

  struct Chunk {
    std::uint64_t number;
    Extent stored;
  };

  // In bytes: of all nodes, and of one.
  std::uint64_t size() const;
  std::uint64_t node_size() const;
  // `all` has each chunk that is stored, in any order.
  std::vector<std::byte> build(const Array& stored, std::vector<Chunk> all) const;
};

// One for each compressed array that has data, and for each raw one whose blocks can be chunks:
// they must be regular, be under 4 GiB, and lie in the snapshot's own file.
std::vector<ChunkTree> chunk_trees(const Schema& schema);
// Has the trees follow each other from `offset` on, and returns their end.
std::uint64_t place_trees(std::vector<ChunkTree>& trees, std::uint64_t offset);

}  // namespace apio::format
