// HDF5's shuffle filter. It stores the first byte of each number of a chunk as one plane, then the
// second, and so on.
#pragma once

#include <cstddef>

#include "format/schema.hpp"

namespace apio::format {

// Rounds the numbers on the way. `size` bytes are given, and zeros stand for the chunk's rest.
void shuffle(const Encoding& encoding, const std::byte* data, std::size_t size, std::byte* planes);
void unshuffle(const Encoding& encoding, const std::byte* planes, std::byte* data);

}  // namespace apio::format
