// What one rank has to write for one snapshot, and how that went.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "format/frame.hpp"
#include "storage/file.hpp"

namespace apio::format {

struct Block {
  Slot slot;
  std::uint64_t size = 0;
};

struct Assignment {
  storage::Path path;
  bool is_part = false;  // Then its directory may have to be made.
  storage::Direct direct = storage::Direct::automatic;
  std::string stage;          // A node-local directory to pass through, if any.
  std::vector<Block> blocks;  // One for each array.
  std::vector<Patch> frame;   // For the first rank of a part.
  bool made_by_root = false;  // Several nodes write the file, and must not race to create it.
  storage::Path votes = {};   // The run's votes file, if there is one.
  std::uint64_t vote_offset = 0;

  // Indices into a rank's checksums, which are adjacent.
  std::size_t first_checksum(std::size_t array) const {
    return (blocks[array].slot.checksums - blocks.front().slot.checksums) / sizeof(std::uint64_t);
  }
  std::size_t checksum_count() const {
    return blocks.empty() ? 0 : first_checksum(blocks.size() - 1) + granules(blocks.back().size);
  }
};

struct Receipt {
  std::optional<base::Failure> failure;
  std::uint64_t digest = 0;                       // The sum of the blocks' checksums.
  std::optional<std::uint64_t> inode;             // Nothing if this rank wrote nothing.
  bool direct = false;                            // Direct I/O was never given up.
  bool staged = false;                            // Nor was the stage.
  std::vector<std::chrono::nanoseconds> writing;  // For each array.
  std::chrono::nanoseconds syncing{};             // With the drain.
};

}  // namespace apio::format
