#include "format/shuffle.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "format/rounding.hpp"

namespace apio::format {
namespace {

// So many numbers are rounded at a time, within the first-level cache.
constexpr std::size_t run = 1024;
constexpr std::size_t lanes = 16;  // The bytes of a vector register.

// Transposes a matrix of bytes. To interleave the two halves rotates the bits of each byte's index
// to the left, and a transposition is such a rotation. Compilers vectorise this loop.
template <std::size_t rows, std::size_t columns>
void transpose(std::array<unsigned char, rows * columns>& bytes) {
#pragma GCC unroll 4
  for (std::size_t turned = 1; turned < rows; turned *= 2) {
    const auto before = bytes;
    for (std::size_t i = 0; i < bytes.size() / 2; ++i) {
      bytes[2 * i] = before[i];
      bytes[2 * i + 1] = before[bytes.size() / 2 + i];
    }
  }
}

template <std::size_t width>
void to_planes(const std::byte* numbers, std::size_t count, std::byte* planes, std::size_t length) {
  std::size_t i = 0;
  for (std::array<unsigned char, lanes * width> bytes; i + lanes <= count; i += lanes) {
    std::memcpy(bytes.data(), numbers + i * width, bytes.size());
    transpose<lanes, width>(bytes);
    for (std::size_t plane = 0; plane < width; ++plane) {
      std::memcpy(planes + plane * length + i, &bytes[plane * lanes], lanes);
    }
  }
  for (; i < count; ++i) {
    for (std::size_t plane = 0; plane < width; ++plane)
      planes[plane * length + i] = numbers[i * width + plane];
  }
}

template <std::size_t width>
void from_planes(const std::byte* planes, std::size_t length, std::byte* numbers) {
  std::size_t i = 0;
  for (std::array<unsigned char, lanes * width> bytes; i + lanes <= length; i += lanes) {
    for (std::size_t plane = 0; plane < width; ++plane) {
      std::memcpy(&bytes[plane * lanes], planes + plane * length + i, lanes);
    }
    transpose<width, lanes>(bytes);
    std::memcpy(numbers + i * width, bytes.data(), bytes.size());
  }
  for (; i < length; ++i) {
    for (std::size_t plane = 0; plane < width; ++plane)
      numbers[i * width + plane] = planes[plane * length + i];
  }
}

}  // namespace

void shuffle(const Encoding& encoding, const std::byte* data, std::size_t size, std::byte* planes) {
  const std::size_t width = size_of(encoding.type);
  const std::size_t length = encoding.chunk_size / width;
  const std::size_t given = size / width;
  const auto spread = width == 8 ? to_planes<8> : width == 4 ? to_planes<4> : to_planes<1>;
  alignas(64) std::array<std::byte, run * sizeof(double)> rounded;
  for (std::size_t first = 0; first < given; first += run) {
    const std::size_t count = std::min(run, given - first);
    const std::byte* numbers = data + first * width;
    if (!encoding.bound.exact()) {
      std::memcpy(rounded.data(), numbers, count * width);
      round_numbers(encoding.type, encoding.bound, rounded.data(), count * width);
      numbers = rounded.data();
    }
    spread(numbers, count, planes + first, length);
  }
  for (std::size_t plane = 0; plane < width; ++plane) {
    std::memset(planes + plane * length + given, 0, length - given);
  }
}

void unshuffle(const Encoding& encoding, const std::byte* planes, std::byte* data) {
  const std::size_t width = size_of(encoding.type);
  const auto gather = width == 8 ? from_planes<8> : width == 4 ? from_planes<4> : from_planes<1>;
  gather(planes, encoding.chunk_size / width, data);
}

}  // namespace apio::format
