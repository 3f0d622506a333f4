#include "format/checksum.hpp"

// The first redirects XXH3 to the widest vector unit that this processor has.
#ifdef APIO_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

namespace apio::format {
namespace {

// xxHash 0.8.1's AVX code returns with the upper halves of the vector registers in use. Until they
// are cleared, all SSE code on that thread is slow: a solver can take over twice as long.
void clear_upper_halves() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper" ::: "memory");
#endif
}

}  // namespace

std::uint64_t checksum(const void* data, std::size_t size, std::uint64_t seed) {
  const std::uint64_t sum = XXH3_64bits_withSeed(data, size, seed);
  clear_upper_halves();
  return sum;
}

}  // namespace apio::format
