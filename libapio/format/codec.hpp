// Codec::deflate: a block as HDF5's shuffle and deflate filters store it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "format/schema.hpp"

namespace apio::format {

// The largest block that may be compressed, in bytes before compression. The largest cell fits.
constexpr std::uint64_t largest_compressed = std::uint64_t{16} << 20;
constexpr int deflate_level = 1;
// Deflate's highest ratio, which bounds the sizes that a manifest may claim.
constexpr std::uint64_t best_ratio = 1032;

// A tile to compress an array in: near a cube, and no larger than a granule unless one cell is.
base::Shape tile_for(base::Shape shape, std::uint64_t cell_size);

std::vector<std::byte> encode(const std::vector<std::byte>& block, Type type);
// The most bytes that encode() gives.
std::uint64_t encoded_bound(std::uint64_t size);
// False unless `encoded` gives exactly `size` bytes.
bool decode(const std::vector<std::byte>& encoded, Type type, std::byte* out, std::size_t size);

}  // namespace apio::format
