// Rounds a double to a given number of decimal digits with one multiplication. It declines the
// numbers for which that might not be exact.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace apio::foam {

__extension__ using Wide = unsigned __int128;

constexpr int most_fast_digits = 16;

// The number is d.ddd… × 10^exponent.
struct Decimal {
  std::uint64_t digits;
  int exponent;
};

namespace detail {

// 10^q is within two units of the last place of fraction × 2^exponent, whose top bit is set.
struct Power {
  std::uint64_t fraction;
  int exponent;
};

constexpr int largest_power = 330;

// The powers are worked out to 120 bits, so the errors of 330 steps stay far below the 64 that are
// kept.
constexpr std::array<Power, 2 * largest_power + 1> make_powers() {
  std::array<Power, 2 * largest_power + 1> powers{};
  for (const int direction : {1, -1}) {
    Wide fraction = 1;
    int exponent = 0;
    for (int q = 0; q <= largest_power; ++q) {
      for (; fraction >> 123 == 0; fraction <<= 1) --exponent;
      for (; fraction >> 124 != 0; fraction >>= 1) ++exponent;
      powers[largest_power + direction * q] = {static_cast<std::uint64_t>(fraction >> 60),
                                               exponent + 60};
      fraction = direction > 0 ? fraction * 10 : fraction / 10;
    }
  }
  return powers;
}

inline constexpr auto powers = make_powers();

inline constexpr auto tens = [] {
  std::array<std::uint64_t, most_fast_digits + 1> all{1};
  for (std::size_t i = 1; i < all.size(); ++i) all[i] = 10 * all[i - 1];
  return all;
}();

}  // namespace detail

constexpr std::uint64_t power_of_ten(int exponent) {
  return detail::tens[exponent];
}

// Rounds the magnitude of the double that has these bits. Returns nothing if it is not a normal
// number, or is so near a tie that the direction is uncertain.
inline std::optional<Decimal> round_to_decimal(std::uint64_t bits, int precision) {
  const int biased = static_cast<int>(bits >> 52 & 0x7ff);
  if (biased == 0 || biased == 0x7ff || precision < 1 || precision > most_fast_digits) return {};
  const std::uint64_t fraction = bits << 11 | std::uint64_t{1} << 63;
  const int binary = biased - 1023;

  // The floor of log10(2^binary); and one more if the number has reached the next power of ten.
  int exponent = binary * 78913 >> 18;
  const detail::Power next = detail::powers[detail::largest_power + exponent + 1];
  exponent += static_cast<int>(next.exponent + 63 == binary) & (fraction >= next.fraction);

  // The number × 10^(precision − 1 − exponent) is `scaled` ÷ 2^shift, to within three of its units.
  const detail::Power scale = detail::powers[detail::largest_power + precision - 1 - exponent];
  const auto scaled = static_cast<std::uint64_t>(Wide{fraction} * scale.fraction >> 64);
  const int shift = -1 - binary - scale.exponent;
  if (shift > 63) return {};
  const std::uint64_t half = std::uint64_t{1} << (shift - 1);
  const std::uint64_t rest = scaled & (2 * half - 1);
  if (rest - half + 4 <= 8) return {};
  const std::uint64_t digits = (scaled >> shift) + (rest > half ? 1 : 0);
  if (digits == power_of_ten(precision)) return Decimal{digits / 10, exponent + 1};
  if (digits < power_of_ten(precision - 1)) return {};
  return Decimal{digits, exponent};
}

}  // namespace apio::foam
