#include "format/huffman.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <functional>

namespace apio::format {
namespace {

constexpr std::size_t end_of_block = 256;
constexpr unsigned longest_code = 14;       // Four codes and a partial byte then fit in a word.
constexpr std::size_t most_overhead = 200;  // The header, the end, and one word written ahead.

using Table = std::array<std::uint32_t, end_of_block + 1>;

class BitWriter {
 public:
  explicit BitWriter(std::byte* out) : out_(out) {}

  void add(std::uint64_t bits, unsigned count) {
    word_ |= bits << used_;
    used_ += count;
  }
  void flush() {
    std::memcpy(out_, &word_, sizeof word_);
    out_ += used_ / 8;
    word_ >>= used_ & ~7U;
    used_ %= 8;
  }
  void put(std::uint64_t bits, unsigned count) {
    add(bits, count);
    flush();
  }
  void pad_to_a_byte() { put(0, -used_ % 8); }
  std::byte* end() const { return out_; }

 private:
  std::byte* out_;
  std::uint64_t word_ = 0;
  unsigned used_ = 0;
};

// Deflate stores a code with its highest bit first.
std::uint32_t reversed(std::uint32_t code, unsigned length) {
  code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
  code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
  code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
  return ((code & 0xff) << 8 | code >> 8) >> (16 - length);
}

// Four tables, so that equal bytes in a row do not wait for each other.
Table count(const std::uint8_t* bytes, std::size_t size) {
  std::array<Table, 4> parts{};
  std::size_t i = 0;
  for (; i + 4 <= size; i += 4) {
    for (std::size_t part = 0; part < 4; ++part) ++parts[part][bytes[i + part]];
  }
  for (; i < size; ++i) ++parts[0][bytes[i]];
  Table counts{};
  for (std::size_t symbol = 0; symbol < end_of_block; ++symbol) {
    for (const Table& part : parts) counts[symbol] += part[symbol];
  }
  counts[end_of_block] = 1;
  return counts;
}

// Starts from Shannon's lengths, with every count raised so that none is too long. It then shortens
// the codes that gain most, until no code word is left over, as zlib requires.
Table code_lengths(const Table& counts, std::uint64_t size) {
  const std::uint64_t least = (size >> (longest_code - 1)) + 1;
  std::uint64_t total = 0;
  for (const std::uint32_t each : counts)
    total += each > 0 ? std::max<std::uint64_t>(each, least) : 0;
  Table lengths{};
  std::array<std::uint64_t, end_of_block + 1> order{};  // The gain, and below it the symbol.
  std::size_t used = 0;
  std::uint32_t spare = 1U << longest_code;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    if (counts[symbol] == 0) continue;
    const std::uint64_t weight = std::max<std::uint64_t>(counts[symbol], least);
    unsigned length = __builtin_clzll(weight) - __builtin_clzll(total);
    length += weight << length < total ? 1 : 0;
    lengths[symbol] = length;
    spare -= 1U << (longest_code - length);
    order[used++] = std::uint64_t{counts[symbol]} << length << 16 | symbol;
  }
  std::sort(order.begin(), order.begin() + used, std::greater());
  while (spare > 0) {
    for (std::size_t i = 0; i < used; ++i) {
      std::uint32_t& length = lengths[order[i] & 0xffff];
      if (const std::uint32_t price = 1U << (longest_code - length); price <= spare) {
        spare -= price;
        --length;
      }
    }
  }
  return lengths;
}

Table canonical_codes(const Table& lengths) {
  std::array<std::uint32_t, longest_code + 2> next{};
  for (const std::uint32_t length : lengths) next[length + 1] += length > 0 ? 1 : 0;
  for (unsigned length = 1; length <= longest_code; ++length) {
    next[length] = (next[length] + next[length - 1]) << 1;
  }
  Table codes{};
  for (std::size_t symbol = 0; symbol < codes.size(); ++symbol) {
    if (lengths[symbol] > 0) codes[symbol] = reversed(next[lengths[symbol]]++, lengths[symbol]);
  }
  return codes;
}

// The lengths have a fixed code: one bit for 0, and five for each of 1 to 16.
void write_header(BitWriter& writer, const Table& lengths) {
  writer.put(0b100, 3);   // Not the last block, and with its own codes.
  writer.put(0, 10);      // 257 literals, and one distance.
  writer.put(19 - 4, 4);  // All 19 lengths of that fixed code follow, in deflate's order.
  for (const unsigned length : {5, 0, 0, 1, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5})
    writer.put(length, 3);
  for (const std::uint32_t length : lengths) {
    length == 0 ? writer.put(0, 1) : writer.put(reversed(15 + length, 5), 5);
  }
  writer.put(0, 1);  // The distance is not used.
}

}  // namespace

std::size_t write_literals(const std::byte* bytes, std::size_t size, std::byte* out,
                           std::size_t room) {
  const auto* symbols = reinterpret_cast<const std::uint8_t*>(bytes);
  const Table counts = count(symbols, size);
  const Table lengths = code_lengths(counts, size);
  std::uint64_t bits = 0;
  for (std::size_t symbol = 0; symbol < counts.size(); ++symbol) {
    bits += std::uint64_t{counts[symbol]} * lengths[symbol];
  }
  if (bits / 8 + most_overhead > room) return 0;
  const Table codes = canonical_codes(lengths);

  BitWriter writer(out);
  write_header(writer, lengths);
  std::size_t i = 0;
  for (; i + 4 <= size; i += 4) {
    for (const std::uint8_t symbol : {symbols[i], symbols[i + 1], symbols[i + 2], symbols[i + 3]}) {
      writer.add(codes[symbol], lengths[symbol]);
    }
    writer.flush();
  }
  for (; i < size; ++i) writer.put(codes[symbols[i]], lengths[symbols[i]]);
  writer.put(codes[end_of_block], lengths[end_of_block]);
  writer.put(0, 3);  // An empty stored block, which ends on a byte.
  writer.pad_to_a_byte();
  writer.put(0xffff0000, 32);
  return writer.end() - out;
}

}  // namespace apio::format
