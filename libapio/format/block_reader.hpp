// Reads parts of one block, in rising order, and verifies each granule that it touches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/pages.hpp"
#include "format/reader.hpp"

namespace apio::format {

class BlockReader {
 public:
  BlockReader(Reader& reader, std::size_t array, std::size_t rank);

  void read(std::uint64_t offset, std::uint64_t size, std::byte* out);

 private:
  std::size_t size_of_granule(std::uint64_t granule) const;
  void load(std::uint64_t granule, std::byte* out);
  std::uint64_t stored_checksum(std::uint64_t granule);

  Reader& reader_;
  std::size_t array_;
  std::size_t rank_;
  Slot slot_;
  std::uint64_t size_;

  base::Pages buffer_;  // For a granule that is wanted in parts.
  std::uint64_t buffered_ = UINT64_MAX;
  std::vector<std::uint64_t> checksums_;
  std::uint64_t first_checksum_ = 0;
};

}  // namespace apio::format
