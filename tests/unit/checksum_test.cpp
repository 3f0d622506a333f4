#include "base/checksum.hpp"

#include <gtest/gtest.h>
#include <xxhash.h>

#include <array>
#include <random>
#include <vector>

#include "format/block.hpp"

namespace apio::base {
namespace {

TEST(Checksum, IsXxh3) {
  EXPECT_EQ(checksum("", 0), 0x2D06800538D394C2U);
}

TEST(Checksum, EqualsTheLibrarysAtEveryLengthAndPlace) {
  std::mt19937_64 random(1);
  std::vector<char> bytes(format::granule_size + 64);
  for (char& byte : bytes) byte = static_cast<char>(random());
  for (int trial = 0; trial < 2000; ++trial) {
    const char* data = bytes.data() + random() % 64;
    const std::size_t size = random() % (trial % 2 == 0 ? 2048 : format::granule_size + 1);
    const std::uint64_t seed = trial % 3 == 0 ? random() : 0;
    ASSERT_EQ(checksum(data, size, seed), XXH3_64bits_withSeed(data, size, seed)) << size;
  }
}

#ifdef __x86_64__
// Or the SSE code of a solver, on the thread that hashed, runs at under half its speed.
TEST(Checksum, LeavesTheUpperHalvesOfTheVectorRegistersClear) {
  const std::vector<char> granule(format::granule_size, 'x');
  using Halves = std::array<std::uint64_t, 32>;
  Halves upper{};
  Halves* const out = &upper;
  const bool has_them = __builtin_cpu_supports("avx") != 0;
  checksum(granule.data(), granule.size());
  if (has_them) {
    asm volatile(
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
        "vextractf128 $1, %%ymm\\n, 16*\\n(%0)\n"
        ".endr" ::"r"(out)
        : "memory");
  }
  EXPECT_EQ(upper, Halves{});
}
#endif

}  // namespace
}  // namespace apio::base
