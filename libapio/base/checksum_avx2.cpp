// xxHash's own XXH3, compiled for AVX2. Its library would choose AVX-512 where there is any, after
// which a Xeon runs the solver slower for about a millisecond.
#define XXH_INLINE_ALL
// Fields come from memory or the last cache, and the default of 320 bytes does not hide the wait.
#define XXH_PREFETCH_DIST 3072
#include <xxhash.h>

// This file includes no header of ours: the linker might pick its AVX2 copy of an inline function
// for every processor.
#include <cstddef>
#include <cstdint>

namespace apio::base {

std::uint64_t checksum_with_avx2(const void* data, std::size_t size, std::uint64_t seed) {
  return XXH3_64bits_withSeed(data, size, seed);
}

void add_with_avx2(void* state, const void* data, std::size_t size) {
  XXH3_64bits_update(static_cast<XXH3_state_t*>(state), data, size);
}

}  // namespace apio::base
