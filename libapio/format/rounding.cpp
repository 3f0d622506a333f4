#include "format/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "base/avx2.hpp"

namespace apio::format {
namespace {

template <class To, class From>
To same_bits(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

// Its functions have no branch, so that the compiler vectorises the loops.
template <class Real, class Bits>
class Rounder {
 public:
  using Limits = std::numeric_limits<Real>;
  static constexpr int mantissa = Limits::digits - 1;

  explicit Rounder(const base::Bound& bound) {
    if (bound.bits < mantissa) {
      dropped_ = mantissa - bound.bits;
      half_ = Bits{1} << (dropped_ - 1);
      overflows_ = same_bits<Real>(same_bits<Bits>(Limits::infinity()) - half_);
    }
    if (bound.tolerance == 0) return;
    // The result is a multiple of the greatest power of two that is at most twice the tolerance.
    const int step = std::min(std::ilogb(bound.tolerance) + 1, Limits::max_exponent - mantissa - 3);
    shift_ = std::ldexp(Real{1}, step + mantissa);
    relative_below_ = dropped_ > 0 ? std::ldexp(Real{1}, step + bound.bits) : 0;
  }

  void round(Real* numbers, std::size_t count, bool has_tolerance) const {
    const auto apply = [&](const auto& rule) {
      std::transform(numbers, numbers + count, numbers, rule);
    };
    const Rounder self = *this;  // The numbers cannot alias a local.
    if (!has_tolerance) {
      if (dropped_ > 0) apply([self](Real x) { return self.relative(x); });
    } else if (dropped_ == 0) {
      apply([self](Real x) { return self.absolute(x); });
    } else {
      apply([self](Real x) {
        return std::abs(x) < self.relative_below_ ? self.relative(x) : self.absolute(x);
      });
    }
  }

 private:
  static Real within(Real limit, Real x, Real rounded) {
    const Real normal = std::abs(x) >= Limits::min() ? rounded : x;
    return std::abs(x) < limit ? normal : x;
  }

  Real relative(Real x) const {
    const auto bits = same_bits<Bits>(x);
    const Bits rounded = (bits + half_ - 1 + (bits >> dropped_ & 1)) & ~(2 * half_ - 1);
    return within(overflows_, x, same_bits<Real>(rounded));
  }

  // The sum has no digit below the step. A number beyond `shift_` is a multiple of that already.
  Real absolute(Real x) const {
    const Real shift = std::copysign(shift_, x);
    return within(shift_, x, (x + shift) - shift);
  }

  int dropped_ = 0;
  Bits half_ = 0;
  Real overflows_ = 0;
  Real shift_ = 0;
  Real relative_below_ = 0;
};

void round_any(Type type, const base::Bound& bound, std::byte* numbers, std::size_t size) {
  if (type == Type::f64) {
    Rounder<double, std::uint64_t>(bound).round(reinterpret_cast<double*>(numbers),
                                                size / sizeof(double), bound.tolerance != 0);
  } else if (type == Type::f32) {
    Rounder<float, std::uint32_t>(bound).round(reinterpret_cast<float*>(numbers),
                                               size / sizeof(float), bound.tolerance != 0);
  }
}

#ifdef __x86_64__
// Three times as fast.
[[gnu::target("avx2"), gnu::flatten]] void round_with_avx2(Type type, const base::Bound& bound,
                                                           std::byte* numbers, std::size_t size) {
  round_any(type, bound, numbers, size);
}
#endif

}  // namespace

base::Bound bound_for(Type type, base::Bound asked) {
  if (type == Type::f64) return asked;
  if (type != Type::f32) return {};
  if (asked.bits >= std::numeric_limits<float>::digits - 1) asked.bits = base::Bound::all_bits;
  return asked;
}

void round_numbers(Type type, const base::Bound& bound, std::byte* numbers, std::size_t size) {
  if (bound.exact()) return;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    round_with_avx2(type, bound, numbers, size);
    return base::leave_avx2();
  }
#endif
  round_any(type, bound, numbers, size);
}

}  // namespace apio::format
