#include "base/checksum.hpp"

// The state's layout must be that of checksum_avx2.cpp, whichever shared library is installed.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <new>

#include "base/avx2.hpp"

namespace apio::base {

std::uint64_t checksum(const void* data, std::size_t size, std::uint64_t seed) {
#ifdef APIO_AVX2
  if (__builtin_cpu_supports("avx2")) {
    const std::uint64_t sum = checksum_with_avx2(data, size, seed);
    leave_avx2();
    return sum;
  }
#endif
  return XXH3_64bits_withSeed(data, size, seed);
}

RunningChecksum::RunningChecksum() {
  static_assert(sizeof(XXH3_state_t) <= sizeof state_);
  auto* state = new (state_.data()) XXH3_state_t;
  XXH3_INITSTATE(state);
  XXH3_64bits_reset(state);
}

void RunningChecksum::add(const void* data, std::size_t size) {
#ifdef APIO_AVX2
  if (__builtin_cpu_supports("avx2")) {
    add_with_avx2(state_.data(), data, size);
    return leave_avx2();
  }
#endif
  XXH3_64bits_update(reinterpret_cast<XXH3_state_t*>(state_.data()), data, size);
}

std::uint64_t RunningChecksum::value() const {
  return XXH3_64bits_digest(reinterpret_cast<const XXH3_state_t*>(state_.data()));
}

}  // namespace apio::base
