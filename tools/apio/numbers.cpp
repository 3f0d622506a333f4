#include "numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "sample/number_at.hpp"

namespace apio::tool {
namespace {

using format::Type;

bool same_bits(const std::byte* a, const std::byte* b, std::size_t size) {
  if (size == 8) return std::memcmp(a, b, 8) == 0;  // A constant size is compared inline.
  return size == 4 ? std::memcmp(a, b, 4) == 0 : *a == *b;
}

}  // namespace

bool is_float(Type type) {
  return type == Type::f32 || type == Type::f64;
}

Number load(Type type, const std::byte* at) {
  return {type, sample::number_at(type, at)};
}

std::string show(const Number& number) {
  if (number.type == Type::f32) return fmt::format("{}", static_cast<float>(number.value));
  if (number.type == Type::f64) return fmt::format("{}", static_cast<double>(number.value));
  return std::to_string(static_cast<std::int64_t>(number.value));
}

bool precedes(Type type, const std::byte* a, const std::byte* b) {
  const long double x = sample::number_at(type, a);
  const long double y = sample::number_at(type, b);
  if (std::isnan(x) != std::isnan(y)) return std::isnan(y);
  return x < y || (!(y < x) && std::memcmp(a, b, size_of(type)) < 0);
}

Differences::Differences(Type a, Type b, std::optional<Tolerance> tolerance)
    : type_a_(a), type_b_(b), size_a_(size_of(a)), size_b_(size_of(b)), tolerance_(tolerance) {}

std::optional<long double> Differences::gap(const std::byte* a, const std::byte* b) const {
  if (type_a_ == type_b_ && same_bits(a, b, size_a_)) return std::nullopt;
  const long double x = sample::number_at(type_a_, a);
  const long double y = sample::number_at(type_b_, b);
  if (x == y || (std::isnan(x) && std::isnan(y))) {
    return tolerance_ ? std::nullopt : std::optional(0.0L);
  }
  if (!std::isfinite(x) || !std::isfinite(y)) return HUGE_VALL;
  const long double gap = std::abs(x - y);
  if (tolerance_ &&
      gap <= tolerance_->absolute + tolerance_->relative * std::max(std::abs(x), std::abs(y))) {
    return std::nullopt;
  }
  return gap;
}

void Differences::add(const std::byte* a, const std::byte* b, std::uint64_t count,
                      const Locate& locate) {
  constexpr std::uint64_t stretch = 512;
  compared_ += count;
  long double widest = -1;
  std::uint64_t at = 0;
  for (std::uint64_t start = 0; start < count; start += stretch) {
    const std::uint64_t end = std::min(count, start + stretch);
    if (type_a_ == type_b_ &&
        std::memcmp(a + start * size_a_, b + start * size_a_, (end - start) * size_a_) == 0) {
      continue;
    }
    for (std::uint64_t i = start; i < end; ++i) {
      const std::optional<long double> found = gap(a + i * size_a_, b + i * size_b_);
      if (!found) continue;
      ++count_;
      if (*found <= widest) continue;
      widest = *found;
      at = i;
    }
  }
  if (widest < (largest_ ? largest_->gap : 0)) return;
  std::vector<std::int64_t> where = locate(at);
  if (largest_ && widest == largest_->gap && largest_->where < where) return;
  largest_ = {load(type_a_, a + at * size_a_), load(type_b_, b + at * size_b_), widest,
              std::move(where)};
}

}  // namespace apio::tool
