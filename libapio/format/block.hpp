// Where a block is to be stored, and the record that its writer leaves of it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/checksum.hpp"
#include "base/pages.hpp"
#include "format/schema.hpp"

namespace apio::format {

using base::granule_size;

constexpr std::uint64_t granules(std::uint64_t bytes) {
  return base::divide_up(bytes, granule_size);
}

struct ChunkRecord {
  Extent stored;
  std::uint64_t checksum = 0;  // Of the stored bytes.
};

// The list that follows a block's record: a checksum for each granule, or a record for each chunk.
constexpr std::uint64_t list_size(Codec codec, std::uint64_t block_size, std::uint64_t chunk_size) {
  return codec == Codec::raw ? granules(block_size) * sizeof(std::uint64_t)
                             : base::divide_up(block_size, chunk_size) * sizeof(ChunkRecord);
}

// It is stored as it is, followed by its list. An empty block has no record.
struct BlockRecord {
  std::uint32_t array = 0;
  Codec codec = Codec::raw;
  std::uint64_t block = 0;     // Its number in the array, which Schema::block_box turns into a box.
  Extent stored;               // Of a compressed block: 0, and the size of all its chunks.
  std::uint64_t checksum = 0;  // The sum of the block's checksums.
  std::uint64_t own_checksum = 0;

  std::uint64_t compute_checksum() const {
    return base::checksum(this, offsetof(BlockRecord, own_checksum));
  }
  // Whether it is an undamaged record of that block.
  bool describes(std::size_t its_array, std::uint64_t its_block) const {
    return own_checksum == compute_checksum() && array == its_array && block == its_block;
  }
  // The file's bytes that a raw block takes: it is padded with zeros to a whole page.
  Extent padded() const { return {stored.offset, base::whole_pages(stored.size)}; }
};

// The header holds the digest of all of a snapshot's records.
inline std::uint64_t digest_of(const std::vector<BlockRecord>& records) {
  std::uint64_t sum = 0;
  for (const BlockRecord& record : records) sum += record.checksum;
  return sum;
}

struct PlannedBlock {
  // A raw block is stored exactly there. For a compressed one, the extent is room for the worst
  // case, which is empty if the ranks append. A rank's rooms are adjacent.
  BlockRecord record;
  std::uint64_t size = 0;           // Before compression.
  std::uint64_t record_offset = 0;  // A rank's records are adjacent, from a page boundary on.
  std::uint64_t field = 0;  // For costs and traces: the stream's fields, then the ids of its lists.
  Encoding encoding = {};

  // With its list.
  std::uint64_t record_size() const {
    return size > 0 ? sizeof record + list_size(record.codec, size, encoding.chunk_size) : 0;
  }
};

// Whether the ranks take room for their chunks at the file's end. That needs locks that all of them
// see. Without those, each has room for the worst case, and the file has holes.
struct Appending {
  bool on = false;
  std::uint64_t boundary = base::page_size;  // As in Nodes, if several write the file.
};

inline bool has_data(const std::vector<PlannedBlock>& blocks) {
  return std::any_of(blocks.begin(), blocks.end(), [](auto& block) { return block.size > 0; });
}

}  // namespace apio::format
