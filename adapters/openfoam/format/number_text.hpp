// Formats one number as text.
#pragma once

#include <cstddef>

namespace apio::foam {

// The room that one number needs, with its punctuation.
constexpr std::size_t longest_number(int precision) {
  return static_cast<std::size_t>(precision) + 32;
}

// Writes what a std::ostream of that precision would. Returns the end of the text.
char* format_number(double number, int precision, char* out);

}  // namespace apio::foam
