// Reads parts of one block, in rising order, and verifies each granule or chunk that it touches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "format/reader.hpp"

namespace apio::format {

// The bytes of a block that one page of checksums covers.
constexpr std::uint64_t batch_size = base::page_size / sizeof(std::uint64_t) * granule_size;

// The disk wants large reads. From the page cache, a granule is hashed while it is still hot.
inline std::uint64_t read_size_of(const storage::File& file) {
  return file.direct() ? direct_read_size : granule_size;
}

// Gives the memory into which thread 0 or 1 reads the piece at `offset` in the extent.
using PieceMemory = std::function<std::byte*(std::uint64_t offset, int thread)>;

// Reads consecutive granules in pieces of `piece_size`, and returns their checksums. The last piece
// is read up to a page boundary. If `helped`, a second thread takes part.
std::vector<std::uint64_t> hash_granules(storage::File& file, const Extent& extent,
                                         std::uint64_t piece_size, bool helped,
                                         const PieceMemory& memory);

class BlockReader {
 public:
  // The block must not be empty.
  BlockReader(Reader& reader, const BlockId& id);

  // It may read ahead to `wanted_until`: the caller will want something of every granule up to it.
  void read(std::uint64_t offset, std::uint64_t size, std::byte* out,
            std::uint64_t wanted_until = 0);
  // Of a compressed block: verifies and inflates a chunk, which then lasts until the next call.
  const std::byte* chunk(std::uint64_t index);

 private:
  void load(const Extent& granules, std::byte* out);
  void read_chunks(std::uint64_t offset, std::uint64_t size, std::byte* out);
  void inflate(std::uint64_t index, std::byte* out);
  [[noreturn]] void wrong_checksum(const Extent& bytes) const;
  void compare(std::uint64_t computed, std::uint64_t index, const Extent& bytes);

  Reader& reader_;
  BlockId id_;
  StoredBlock stored_;
  std::uint64_t size_;
  Encoding encoding_;
  storage::File& file_;
  std::uint64_t most_at_once_;

  base::Pages buffer_;  // For what cannot go straight to its destination.
  Extent buffered_;
  std::vector<std::uint64_t> checksums_;
  std::uint64_t first_checksum_ = 0;
};

}  // namespace apio::format
