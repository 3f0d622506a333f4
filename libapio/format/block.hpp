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

// A compressed block is always read whole, and has one checksum.
constexpr std::uint64_t checksum_count(Codec codec, std::uint64_t block_size) {
  return codec == Codec::raw ? granules(block_size) : 1;
}

// It is stored as it is, followed by the block's checksums. An empty block has no record.
struct BlockRecord {
  std::uint32_t array = 0;
  Codec codec = Codec::raw;
  std::uint64_t block = 0;  // Its number in the array, which Schema::block_box turns into a box.
  Extent stored;
  std::uint64_t checksum = 0;  // The sum of the block's checksums.
  std::uint64_t own_checksum = 0;

  std::uint64_t compute_checksum() const {
    return base::checksum(this, offsetof(BlockRecord, own_checksum));
  }
  // Whether it is an undamaged record of that block.
  bool describes(std::size_t its_array, std::uint64_t its_block) const {
    return own_checksum == compute_checksum() && array == its_array && block == its_block;
  }
  // The file's bytes that the block takes: a raw one is padded with zeros to a whole page.
  Extent padded() const {
    return {stored.offset, codec == Codec::raw ? base::whole_pages(stored.size) : stored.size};
  }
};

// The header holds the digest of all of a snapshot's records.
inline std::uint64_t digest_of(const std::vector<BlockRecord>& records) {
  std::uint64_t sum = 0;
  for (const BlockRecord& record : records) sum += record.checksum;
  return sum;
}

struct PlannedBlock {
  // A raw block is stored exactly there. For a compressed one, the extent is room for the worst
  // case, and the writer packs its blocks one after another from the start of the first.
  BlockRecord record;
  std::uint64_t size = 0;           // Before compression.
  std::uint64_t record_offset = 0;  // A rank's records are adjacent, from a page boundary on.
  std::uint64_t field = 0;  // For costs and traces: the stream's fields, then the ids of its lists.

  // With the checksums that follow it.
  std::uint64_t record_size() const {
    if (size == 0) return 0;
    return sizeof record + checksum_count(record.codec, size) * sizeof(std::uint64_t);
  }
};

inline bool has_data(const std::vector<PlannedBlock>& blocks) {
  return std::any_of(blocks.begin(), blocks.end(), [](auto& block) { return block.size > 0; });
}

}  // namespace apio::format
