// Codec::deflate: a chunk as HDF5's shuffle and deflate filters store it, so that no reader needs a
// plugin. A chunk that this would not shrink is stored unfiltered, which its size shows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "format/schema.hpp"

namespace apio::format {

// In bytes before compression. The largest cell fits.
constexpr std::uint64_t largest_chunk = std::uint64_t{16} << 20;
constexpr int deflate_level = 1;
// Deflate's highest ratio, which bounds the sizes that a manifest may claim.
constexpr std::uint64_t best_ratio = 1032;

// A tile to compress an array in: near a cube, and no larger than a granule unless one cell is.
base::Shape tile_for(base::Shape shape, std::uint64_t cell_size);
// Has all arrays compressed. The schema must have its boxes and tiles.
void use_deflate(Schema& schema);

// For one thread. It holds about two chunks of memory.
class Encoder {
 public:
  Encoder();
  ~Encoder();

  // Rounds and compresses `size` bytes, padded with zeros to a chunk. Returns the size in `out`,
  // which has room for a chunk.
  std::size_t encode(const Encoding& encoding, const std::byte* data, std::size_t size,
                     std::byte* out);

 private:
  class Deflater;
  std::unique_ptr<Deflater> deflater_;
  std::vector<std::byte> planes_;
};

// For a filtered chunk. False unless it gives exactly the bytes of a chunk.
bool decode(const Encoding& encoding, const std::vector<std::byte>& encoded, std::byte* out);

}  // namespace apio::format
