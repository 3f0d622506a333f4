// XXH3-64, the format's one checksum.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace apio::base {

// A raw block has a checksum for each granule, so that part of it can be read and still verified.
constexpr std::size_t granule_size = std::size_t{256} << 10;

std::uint64_t checksum(const void* data, std::size_t size, std::uint64_t seed = 0);

// The same checksum, of bytes that come in parts.
class RunningChecksum {
 public:
  RunningChecksum();
  void add(const void* data, std::size_t size);
  std::uint64_t value() const;

 private:
  alignas(64) std::array<std::byte, 576> state_;  // xxHash's.
};

// For those two, on the x86-64 processors that can run them.
std::uint64_t checksum_with_avx2(const void* data, std::size_t size, std::uint64_t seed);
void add_with_avx2(void* state, const void* data, std::size_t size);

}  // namespace apio::base
