// XXH3-64, the format's one checksum.
#pragma once

#include <cstddef>
#include <cstdint>

namespace apio::base {

std::uint64_t checksum(const void* data, std::size_t size, std::uint64_t seed = 0);

// For checksum(), on the x86-64 processors that can run it.
std::uint64_t checksum_with_avx2(const void* data, std::size_t size, std::uint64_t seed);

}  // namespace apio::base
