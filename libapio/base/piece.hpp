// Part of an array's bytes on their way to a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace apio::base {

struct Piece {
  std::size_t block;     // Which of the writer's blocks it belongs to.
  std::uint64_t offset;  // In that block.
  const std::byte* data;
  std::size_t size;
  // Direct I/O writes whole pages. If this is null, zeros follow `data` up to a page boundary.
  // Otherwise it is a copy of the piece's last page, padded with zeros.
  const std::byte* last_page;
  // The checksum of each granule, if they were taken while the piece was copied.
  const std::uint64_t* checksums = nullptr;
};

// Pieces that are written together.
using Batch = std::vector<Piece>;

}  // namespace apio::base
