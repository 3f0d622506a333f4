// What the C++ layer's streams and readers share. Include <apio/apio.hpp>, and not this.
#ifndef APIO_TYPES_HPP
#define APIO_TYPES_HPP

#include <apio/apio.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace apio {

class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& cause) : std::runtime_error(cause), code_(code) {}
  int code() const noexcept { return code_; }

 private:
  int code_;
};

// How an array's element is stored: `components` numbers of type `type`. Specialise it for a
// struct of like numbers, such as a 3-vector.
template <class Element, class Enable = void>
struct ElementTraits;

template <class Number>
struct ElementTraits<Number, std::enable_if_t<std::is_arithmetic_v<Number>>> {
  static_assert(sizeof(Number) == 1
                    ? std::is_unsigned_v<Number>
                    : std::is_signed_v<Number> && (sizeof(Number) == 4 || sizeof(Number) == 8),
                "AP-IO stores float, double, int32_t, int64_t and uint8_t");
  static constexpr apio_type type =
      std::is_floating_point_v<Number> ? (sizeof(Number) == 4 ? APIO_F32 : APIO_F64)
      : sizeof(Number) == 1            ? APIO_U8
                                       : (sizeof(Number) == 4 ? APIO_I32 : APIO_I64);
  static constexpr int components = 1;
};

template <class Element, std::size_t N>
struct ElementTraits<std::array<Element, N>> {
  static constexpr apio_type type = ElementTraits<Element>::type;
  static constexpr int components = static_cast<int>(N) * ElementTraits<Element>::components;
};

template <class Element, std::size_t N>
struct ElementTraits<Element[N]> : ElementTraits<std::array<Element, N>> {};

namespace detail {

inline void check(int code) {
  if (code != APIO_OK) throw Error(code, apio_last_error());
}

}  // namespace detail

// One number per axis, slowest first. Converts from a braced list, an array or a vector.
class Extents {
 public:
  Extents() = default;
  Extents(std::initializer_list<std::int64_t> axes) : axes_(axes) {}
  template <class Range, class = decltype(std::begin(std::declval<const Range&>()))>
  Extents(const Range& axes) : axes_(std::begin(axes), std::end(axes)) {}

 private:
  friend class Reader;
  friend class Stream;
  const std::int64_t* data() const { return axes_.empty() ? nullptr : axes_.data(); }
  std::vector<std::int64_t> axes_;
};

// The step and time of a snapshot.
struct Moment {
  std::int64_t step = 0;
  double time = 0;
};

}  // namespace apio

#endif
