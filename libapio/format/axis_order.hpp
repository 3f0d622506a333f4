// How messages spell shapes, cells and axes: in C's order and from 0, or during a call from
// Fortran, in the reverse order and from 1.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "base/box.hpp"

namespace apio::format {

// Sets the order for this thread, for as long as it lives.
class AxisOrder {
 public:
  explicit AxisOrder(bool fortran) : before_(std::exchange(current(), fortran)) {}
  ~AxisOrder() { current() = before_; }
  AxisOrder(const AxisOrder&) = delete;
  AxisOrder& operator=(const AxisOrder&) = delete;

  static bool is_fortran() { return current(); }

 private:
  static bool& current() {
    thread_local bool fortran = false;
    return fortran;
  }

  bool before_;
};

// One entry for each axis.
template <class Number>
std::string describe_axes(std::vector<Number> numbers, const char* separator = ", ") {
  if (AxisOrder::is_fortran()) std::reverse(numbers.begin(), numbers.end());
  return fmt::format("{}", fmt::join(numbers, separator));
}

// "4 x 8 x 2"
inline std::string describe(const base::Shape& shape) {
  return describe_axes(shape, " x ");
}

inline std::int64_t shown_index(std::int64_t index) {
  return AxisOrder::is_fortran() ? index + 1 : index;
}

// "0, 3, 1"
inline std::string describe_cell(base::Shape cell) {
  for (std::int64_t& index : cell) index = shown_index(index);
  return describe_axes(std::move(cell));
}

// "axis 0", or "dimension 3"
inline std::string describe_axis(std::size_t axis, std::size_t axes) {
  return AxisOrder::is_fortran() ? fmt::format("dimension {}", axes - axis)
                                 : fmt::format("axis {}", axis);
}

}  // namespace apio::format
