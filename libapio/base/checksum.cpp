#include "base/checksum.hpp"

#include <xxhash.h>

namespace apio::base {

std::uint64_t checksum(const void* data, std::size_t size, std::uint64_t seed) {
#ifdef APIO_AVX2
  if (__builtin_cpu_supports("avx2")) {
    const std::uint64_t sum = checksum_with_avx2(data, size, seed);
    // While the registers' upper halves are in use, all SSE code on this thread is slow: a solver
    // can take over twice as long. GCC clears them only when it optimises for speed.
    asm volatile("vzeroupper" ::: "memory");
    return sum;
  }
#endif
  return XXH3_64bits_withSeed(data, size, seed);
}

}  // namespace apio::base
