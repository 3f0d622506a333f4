#include "format/number_text.hpp"

#include <charconv>
#include <cstdlib>
#include <cstring>

#include "format/decimal.hpp"

namespace apio::foam {
namespace {

// A store of this many bytes may run past a number's end, but stays within longest_number().
constexpr std::size_t chunk = 16;

// Returns eight decimal digits, one in each byte, the first in the lowest. Each step splits every
// lane in two.
std::uint64_t eight_digits(std::uint64_t value) {
  std::uint64_t high = value / 10'000;
  std::uint64_t lanes = high | (value - high * 10'000) << 32;
  high = (lanes * 5243 >> 19) & 0x7f'0000'007f;
  lanes = high | (lanes - high * 100) << 16;
  high = (lanes * 103 >> 10) & 0x000f'000f'000f'000f;
  return high | (lanes - high * 10) << 8;
}

// Follows printf's %g: no trailing zeros, and an exponent only for what is very small or has too
// many digits.
char* lay_out(Decimal number, int precision, char* out) {
  constexpr std::uint64_t zeros = 0x3030'3030'3030'3030;
  constexpr std::uint64_t half = 100'000'000;
  const std::uint64_t all = number.digits * power_of_ten(most_fast_digits - precision);
  const std::uint64_t front = eight_digits(all / half);
  const std::uint64_t back = precision > 8 ? eight_digits(all % half) : 0;
  const int length = back != 0 ? 16 - __builtin_clzll(back) / 8 : 8 - __builtin_clzll(front) / 8;
  const Wide digits = Wide{back + zeros} << 64 | (front + zeros);

  const bool scientific = number.exponent < -4 || number.exponent >= precision;
  if (!scientific && number.exponent < 0) {
    std::memcpy(out, "0.000000", 8);  // NOLINT(bugprone-not-null-terminated-result)
    out += 1 - number.exponent;
    std::memcpy(out, &digits, chunk);
    return out + length;
  }
  const int whole = scientific ? 1 : number.exponent + 1;
  std::memcpy(out, &digits, chunk);
  out += whole;
  if (length > whole) {
    const Wide fraction = digits >> 8 * whole;
    *out++ = '.';
    std::memcpy(out, &fraction, chunk);
    out += length - whole;
  }
  if (!scientific) return out;
  const int size = std::abs(number.exponent);
  *out++ = 'e';
  *out++ = number.exponent < 0 ? '-' : '+';
  if (size >= 100) *out++ = static_cast<char>('0' + size / 100);
  *out++ = static_cast<char>('0' + size / 10 % 10);
  *out++ = static_cast<char>('0' + size % 10);
  return out;
}

}  // namespace

// With every core computing, this is most of what ascii output costs. So the usual numbers take a
// path that is several times as fast as std::to_chars, and all others go to that.
char* format_number(double number, int precision, char* out) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  constexpr bool little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
  const std::optional<Decimal> decimal = round_to_decimal(bits, precision);
  if (bits << 1 == 0 || (decimal && little_endian)) {
    *out = '-';
    out += bits >> 63;
    *out = '0';
    return decimal ? lay_out(*decimal, precision, out) : out + 1;
  }
  // OpenFOAM traps invalid operations, and comparing a signalling NaN is one.
  constexpr std::uint64_t infinity = 0x7ff0'0000'0000'0000;
  constexpr std::uint64_t quiet = std::uint64_t{1} << 51;
  if (bits << 1 > infinity << 1) bits |= quiet;
  std::memcpy(&number, &bits, sizeof bits);
  char* const end = out + longest_number(precision);
  return std::to_chars(out, end, number, std::chars_format::general, precision).ptr;
}

}  // namespace apio::foam
