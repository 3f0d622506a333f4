#include "pipeline/source.hpp"

#include <array>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace apio::pipeline {
namespace {

constexpr std::size_t cache_line = 64;
// Reading, hashing and storing take turns so often that the waits for memory overlap. With slices
// of 4 KiB, a copy takes 40% longer.
constexpr std::size_t slice_size = 512;
constexpr std::size_t prefetch_distance = 8192;

// Hashes one granule and streams it out, in a single pass over memory. What it hashes is its own
// copy, so the checksum holds even if the original is changing.
class StreamedGranule {
 public:
  explicit StreamedGranule(std::byte* out) : out_(out) {}

  void add(const std::byte* bytes, std::size_t size) {
    for (const std::byte* end = bytes + size; bytes != end;) {
      const std::size_t length = std::min<std::size_t>(end - bytes, slice_size - filled_);
      for (std::size_t line = 0; line < length; line += cache_line) prefetch_beyond(bytes + line);
      std::memcpy(slice_.data() + filled_, bytes, length);
      bytes += length;
      if ((filled_ += length) == slice_size) pass_slice();
    }
  }

  std::uint64_t finish() {
    sum_.add(slice_.data(), filled_);
    std::memcpy(out_, slice_.data(), filled_);
#ifdef __SSE2__
    _mm_sfence();  // No lock orders streaming stores.
#endif
    return sum_.value();
  }

 private:
  static void prefetch_beyond(const std::byte* bytes) {
    const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(bytes) + prefetch_distance;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array, and is never read
    __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
  }

  void pass_slice() {
    sum_.add(slice_.data(), slice_size);
#ifdef __SSE2__
    const auto* from = reinterpret_cast<const __m128i*>(slice_.data());
#pragma GCC unroll 32
    for (std::size_t i = 0; i < slice_size / sizeof *from; ++i) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(out_) + i, from[i]);
    }
#else
    std::memcpy(out_, slice_.data(), slice_size);
#endif
    out_ += slice_size;
    filled_ = 0;
  }

  base::RunningChecksum sum_;
  alignas(cache_line) std::array<std::byte, slice_size> slice_;
  std::byte* out_;
  std::size_t filled_ = 0;
};

}  // namespace

void BoxSource::copy(std::uint64_t offset, std::size_t size, std::byte* out, Store store,
                     std::uint64_t* checksums) const {
  for_each_granule(size, [&](std::size_t done, std::size_t length) {
    if (store == Store::streamed) {
      StreamedGranule granule(out + done);
      runs_.for_each(offset + done, length,
                     [&](std::uint64_t at, std::size_t run) { granule.add(array_ + at, run); });
      *checksums++ = granule.finish();
      return;
    }
    std::byte* next = out + done;
    runs_.for_each(offset + done, length, [&](std::uint64_t at, std::size_t run) {
      next = std::copy_n(array_ + at, run, next);
    });
    *checksums++ = base::checksum(out + done, length);  // It is still in the cache.
  });
}

std::uint64_t BoxSource::checksum(std::uint64_t offset, std::size_t size) const {
  if (runs_.contiguous()) return base::checksum(contiguous() + offset, size);
  base::RunningChecksum sum;
  runs_.for_each(offset, size,
                 [&](std::uint64_t at, std::size_t run) { sum.add(array_ + at, run); });
  return sum.value();
}

}  // namespace apio::pipeline
