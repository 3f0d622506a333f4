// Writes one rank's blocks of one snapshot, and then their records. One thread at a time.
#pragma once

#include <cstdint>
#include <vector>

#include "base/piece.hpp"
#include "format/block.hpp"
#include "storage/file.hpp"

namespace apio::format {

// Adds the writes of a piece's whole pages, for a block that starts at `block_offset`.
void add_page_writes(const base::Piece& piece, std::uint64_t block_offset,
                     std::vector<storage::Write>& writes);

// A piece of a raw block starts at a granule, and may be given again with other bytes. A compressed
// block is given once, as one piece that encode() has made, and to a file without direct I/O.
class BlockWriter {
 public:
  // `blocks` must outlive this.
  explicit BlockWriter(const std::vector<PlannedBlock>& blocks);

  // Whether there is nothing to write.
  bool empty() const { return checksums_.empty(); }
  // Reserves the space of all that has a fixed size. That reports a full disk early, and keeps the
  // ranks' direct writes from queueing on the inode to extend the file.
  void allocate(storage::File& file) const;

  // Each piece goes through both, in this order: the first takes its checksums.
  void add(const base::Batch& batch);
  void store(storage::File& file, const base::Batch& batch) const;
  // Whether one granule of a raw block has the bytes that add() was given.
  bool matches(const base::Piece& granule) const;

  // Writes the records and checksums, without which the blocks can never commit.
  std::vector<BlockRecord> finish(storage::File& file);

 private:
  Extent record_pages() const;

  const std::vector<PlannedBlock>& blocks_;
  std::vector<BlockRecord> records_;
  std::vector<std::size_t> first_checksums_;  // Of each block, and then their count.
  std::vector<std::uint64_t> checksums_;
  std::uint64_t next_compressed_ = 0;  // The offset for the next compressed block.
};

}  // namespace apio::format
