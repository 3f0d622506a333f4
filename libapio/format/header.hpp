// The header: one page at a fixed offset, from which every check of a snapshot starts.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/pages.hpp"
#include "format/block.hpp"
#include "format/schema.hpp"

namespace apio::format {

// The version that is written. Reader knows the older ones, which docs/format.md describes.
constexpr std::uint64_t current_version = 4;

constexpr std::array<char, 8> subfile_magic{'A', 'P', 'I', 'O', 'P', 'A', 'R', 'T'};
constexpr Extent header_extent{base::page_size, base::page_size};

// Every later format keeps the size of this record, `magic`, `version` and `own_checksum`.
struct Header {
  std::array<char, 8> magic{'A', 'P', 'I', 'O', 'S', 'N', 'A', 'P'};
  std::uint64_t version = current_version;
  std::uint64_t file_size = 0;
  std::int64_t step = 0;
  double time = 0;
  Extent manifest;
  std::uint64_t manifest_checksum = 0;
  std::uint64_t metadata_checksum = 0;
  std::uint64_t digest = 0;          // The sum of the checksums of all blocks.
  std::uint64_t tag = 0;             // Random. Ties a snapshot to its subfiles.
  std::uint64_t subfile = 0;         // In a subfile: its number.
  std::uint64_t repacked_from = 0;   // In a repacked copy: the original's identity().
  std::uint64_t extracted_from = 0;  // In an extract: its source's identity().
  Extent chunk_area;                 // At the file's end: the blocks that HDF5 reads as chunks.
  // Of compressed chunks: where their index goes, and the metadata's checksum before it has that.
  std::uint64_t chunk_trees = 0;
  std::uint64_t unindexed_checksum = 0;
  std::array<std::uint64_t, 493> zeros{};
  std::uint64_t own_checksum = 0;

  std::uint64_t compute_checksum() const {
    return base::checksum(this, offsetof(Header, own_checksum));
  }
  // Tells this snapshot from any other, and stays the same when it is repacked.
  std::uint64_t identity() const { return repacked_from != 0 ? repacked_from : own_checksum; }
};
static_assert(sizeof(Header) == header_extent.size);

// The metadata is all of the file that is neither the header nor an area, which the ranks write.
inline std::vector<Extent> metadata_extents(std::vector<Extent> areas, std::uint64_t file_size) {
  areas.insert(areas.begin(), header_extent);
  areas.push_back({file_size, 0});
  std::vector<Extent> metadata;
  std::uint64_t position = 0;
  for (const Extent& area : areas) {
    if (area.offset > position) metadata.push_back({position, area.offset - position});
    position = area.end();
  }
  return metadata;
}

// Extends the metadata's checksum, which starts at 0, by one extent or by whole granules of one.
inline std::uint64_t chain_checksum(std::uint64_t so_far, const std::byte* data, std::size_t size) {
  for (std::size_t done = 0; done < size; done += granule_size) {
    so_far = base::checksum(data + done, std::min(granule_size, size - done), so_far);
  }
  return so_far;
}

}  // namespace apio::format
