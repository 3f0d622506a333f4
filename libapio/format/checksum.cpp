#include "format/checksum.hpp"

// The first redirects XXH3 to the widest vector unit that this processor has.
#ifdef APIO_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

namespace apio::format {

std::uint64_t checksum(const void* data, std::size_t size, std::uint64_t seed) {
  return XXH3_64bits_withSeed(data, size, seed);
}

}  // namespace apio::format
