#include "format/codec.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "base/avx2.hpp"
#include "format/block.hpp"
#include "format/huffman.hpp"
#include "format/shuffle.hpp"

namespace apio::format {
namespace {

// A plane of its own costs a table of codes, which a shorter one does not repay.
constexpr std::size_t shortest_plane = 1024;

std::uint8_t* for_isal(const std::byte* bytes) {
  return reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes));
}

// The chance that two bytes are equal, from a sample. It is 1 in 256 for noise.
double chance_of_equal(const std::byte* plane, std::size_t size) {
  constexpr std::size_t draws = 384;
  std::array<std::uint16_t, 256> seen{};
  std::size_t pairs = 0;
  const std::size_t stride = (size / draws - 1) | 1;
  for (std::size_t i = 0; i < draws; ++i)
    pairs += seen[static_cast<std::uint8_t>(plane[i * stride])]++;
  return 2.0 * static_cast<double>(pairs) / (draws * (draws - 1));
}

// The share of runs of bytes that come again, as in a smooth, symmetric or extruded flow. The
// sample is what follows each byte of one value, so a run is sampled wherever it comes.
double share_of_repeats(const std::byte* plane, std::size_t size) {
  std::array<std::uint32_t, 512> seen{};
  const std::byte* end = plane + size - sizeof seen[0];
  const int anchor = static_cast<int>(plane[size / 2]);
  int samples = 0;
  double again = 0;
  for (const std::byte* at = plane; at < end && samples < 256; ++samples) {
    at = static_cast<const std::byte*>(std::memchr(at, anchor, end - at));
    if (at == nullptr) break;
    std::uint32_t following = 0;
    std::memcpy(&following, ++at, sizeof following);
    again += std::exchange(seen[following * 0x9e3779b1U >> 23], following) == following ? 1 : 0;
  }
  return again / samples;
}

enum class Plane : std::uint8_t { zeros, noise, skewed, repeating };

Plane kind_of(const std::byte* plane, std::size_t size) {
  if (plane[0] == std::byte{0} && std::memcmp(plane, plane + 1, size - 1) == 0) return Plane::zeros;
  if (size < shortest_plane) return Plane::repeating;
  const double equal = chance_of_equal(plane, size);
  if (equal > 0.15) return Plane::repeating;
  const bool even = equal < 1.3 / 256;
  if (share_of_repeats(plane, size) > (even ? 0.03 : 0.1)) return Plane::repeating;
  return even ? Plane::noise : Plane::skewed;
}

}  // namespace

// Writes one zlib stream from parts, each of which has deflate blocks of its own.
class Encoder::Deflater {
 public:
  void begin(std::byte* out, std::size_t room) {
    next_ = out;
    room_ = room;
    fits_ = true;
    sum_ = 1;
    put({0x78, 0x01});
  }

  void add(Plane kind, const std::byte* bytes, std::size_t size) {
    if (size == 0 || !fits_) return;
    if (kind == Plane::zeros) return add_zeros(bytes, size);
    sum_ = isal_adler32(sum_, for_isal(bytes), size);
    if (kind == Plane::noise) return store(bytes, size);
    if (kind == Plane::repeating) return deflate(bytes, size);
    const std::size_t written = write_literals(bytes, size, next_, room_);
    written > 0 ? void(take(written)) : store(bytes, size);
  }

  // Gives the end of the stream, or null if it does not fit.
  std::byte* finish() {
    put({1, 0, 0, 0xff, 0xff, sum_ >> 24, sum_ >> 16, sum_ >> 8, sum_});
    return fits_ ? next_ : nullptr;
  }

 private:
  void store(const std::byte* bytes, std::size_t size) {
    for (std::size_t done = 0; done < size; done += UINT16_MAX) {
      const unsigned length = std::min<std::size_t>(size - done, UINT16_MAX);
      put({0, length, length >> 8, ~length, ~length >> 8});
      if (std::byte* out = take(length)) std::memcpy(out, bytes + done, length);
    }
  }

  void deflate(const std::byte* bytes, std::size_t size) {
    isal_deflate_stateless_init(&stream_);
    stream_.level = deflate_level;
    stream_.level_buf = level_memory_.data();
    stream_.level_buf_size = level_memory_.size();
    stream_.flush = FULL_FLUSH;  // It then ends on a byte, and is not the last.
    stream_.next_in = for_isal(bytes);
    stream_.avail_in = size;
    stream_.next_out = for_isal(next_);
    stream_.avail_out = room_;
    fits_ = isal_deflate_stateless(&stream_) == COMP_OK;
    take(stream_.total_out);
  }

  // Rounding leaves runs of one length in chunk after chunk, so the last is kept.
  void add_zeros(const std::byte* zeros, std::size_t size) {
    constexpr std::uint32_t adler_modulus = 65521;
    const std::uint32_t low = sum_ & 0xffff;
    sum_ = static_cast<std::uint32_t>(((sum_ >> 16) + size * low) % adler_modulus) << 16 | low;
    if (size == zeros_size_) {
      if (std::byte* out = take(zeros_.size())) std::copy(zeros_.begin(), zeros_.end(), out);
      return;
    }
    std::byte* const start = next_;
    deflate(zeros, size);
    if (!fits_) return;
    zeros_.assign(start, next_);
    zeros_size_ = size;
  }

  std::byte* take(std::size_t size) {
    fits_ = fits_ && size <= room_;
    if (!fits_) return nullptr;
    room_ -= size;
    return std::exchange(next_, next_ + size);
  }

  void put(std::initializer_list<unsigned> bytes) {
    if (std::byte* out = take(bytes.size())) {
      for (const unsigned byte : bytes) *out++ = static_cast<std::byte>(byte & 0xff);
    }
  }

  isal_zstream stream_{};
  std::array<std::uint8_t, ISAL_DEF_LVL1_DEFAULT> level_memory_{};
  std::byte* next_ = nullptr;
  std::size_t room_ = 0;
  bool fits_ = true;
  std::uint32_t sum_ = 1;  // Adler-32
  std::size_t zeros_size_ = 0;
  std::vector<std::byte> zeros_;  // So many zeros, deflated.
};

base::Shape tile_for(base::Shape shape, std::uint64_t cell_size) {
  for (std::int64_t& length : shape) length = std::max<std::int64_t>(length, 1);
  while (base::volume(shape) > std::max<std::uint64_t>(granule_size / cell_size, 1)) {
    std::int64_t& longest = *std::max_element(shape.begin(), shape.end());
    longest -= longest / 2;
  }
  return shape;
}

void use_deflate(Schema& schema) {
  for (std::size_t index = 0; index < schema.arrays.size(); ++index) {
    Array& array = schema.arrays[index];
    std::uint64_t size = array.cell_size() * (array.tiled() ? base::volume(array.tile) : 1);
    for (std::size_t block = 0; !array.tiled() && block < schema.block_count(index); ++block) {
      size = std::max(size, schema.block_size(index, block));
    }
    array.codec = Codec::deflate;
    array.chunk_size = array.tiled() ? size : std::min<std::uint64_t>(size, granule_size);
  }
}

Encoder::Encoder() : deflater_(std::make_unique<Deflater>()) {}
Encoder::~Encoder() = default;

// The low bytes of floating-point numbers are noise. To store them is twenty times as fast as to
// find that out by deflating them.
std::size_t Encoder::encode(const Encoding& encoding, const std::byte* data, std::size_t size,
                            std::byte* out) {
  const std::size_t chunk = encoding.chunk_size;
  if (planes_.size() < chunk) planes_.resize(chunk);
  shuffle(encoding, data, size, planes_.data());
  const std::size_t width = size_of(encoding.type);
  const std::size_t length = chunk / width;
  const std::size_t used = size / width;
  const std::size_t count = length >= shortest_plane ? width : 0;
  deflater_->begin(out, chunk - 1);
  const std::byte* zeros = planes_.data();  // Where the zeros before the next plane begin.
  for (std::size_t i = 0; i < count; ++i) {
    const std::byte* plane = &planes_[i * length];
    const Plane kind = kind_of(plane, used);
    if (kind == Plane::zeros) continue;
    deflater_->add(Plane::zeros, zeros, plane - zeros);
    deflater_->add(kind, plane, used);
    zeros = plane + used;
  }
  const std::byte* rest = planes_.data() + count * length;
  deflater_->add(Plane::zeros, zeros, rest - zeros);
  deflater_->add(Plane::repeating, rest, chunk - count * length);
  base::leave_avx2();
  if (const std::byte* end = deflater_->finish()) return end - out;
  unshuffle(encoding, planes_.data(), out);
  return chunk;
}

bool decode(const Encoding& encoding, const std::vector<std::byte>& encoded, std::byte* out) {
  static thread_local std::vector<std::byte> planes;  // New memory would double the time.
  planes.resize(encoding.chunk_size);
  const auto state = std::make_unique<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = for_isal(encoded.data());
  state->avail_in = encoded.size();
  state->next_out = for_isal(planes.data());
  state->avail_out = planes.size();
  const int result = isal_inflate_stateless(state.get());
  base::leave_avx2();
  if (result != ISAL_DECOMP_OK || state->avail_out != 0) return false;
  unshuffle(encoding, planes.data(), out);
  return true;
}

}  // namespace apio::format
