// Reads a stored number of any type, from any address.
#pragma once

#include <cstring>
#include <limits>

#include "format/schema.hpp"

namespace apio::sample {

static_assert(std::numeric_limits<long double>::digits >= 64);

template <class Stored>
long double widened(const std::byte* at) {
  Stored number;
  std::memcpy(&number, at, sizeof number);
  return number;
}

inline long double number_at(format::Type type, const std::byte* at) {
  using format::Type;
  if (type == Type::f64) return widened<double>(at);
  if (type == Type::f32) return widened<float>(at);
  if (type == Type::i64) return widened<std::int64_t>(at);
  return type == Type::i32 ? widened<std::int32_t>(at) : widened<std::uint8_t>(at);
}

}  // namespace apio::sample
