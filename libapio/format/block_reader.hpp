// Reads parts of one block, in rising order, and verifies each granule that it touches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "format/reader.hpp"

namespace apio::format {

class BlockReader {
 public:
  BlockReader(Reader& reader, std::size_t array, std::size_t rank);

  // It may read ahead to `wanted_until`: the caller will want something of every granule up to it.
  void read(std::uint64_t offset, std::uint64_t size, std::byte* out,
            std::uint64_t wanted_until = 0);

 private:
  void load(const Extent& granules, std::byte* out);
  std::uint64_t stored_checksum(std::uint64_t granule);

  Reader& reader_;
  std::size_t array_;
  std::size_t rank_;
  Slot slot_;
  std::uint64_t size_;
  storage::File& file_;
  std::uint64_t most_at_once_;

  base::Pages buffer_;  // For what cannot go straight to its destination.
  Extent buffered_;
  std::vector<std::uint64_t> checksums_;
  std::uint64_t first_checksum_ = 0;
};

}  // namespace apio::format
