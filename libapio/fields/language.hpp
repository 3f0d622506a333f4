// The language that a stream is used from, and what its programmer calls the marks.
#pragma once

#include <cstdint>

namespace apio::runtime {

enum class Language : std::uint8_t { c, cxx, fortran, python };

struct Wording {
  const char* language;  // As in report.json.
  const char* fu;
  const char* lu;
  const char* end_step;
};

// In C and C++ a mark may be a directive or a call, and the library cannot tell which. "FU" and
// "LU" are the manual's words for both.
constexpr Wording wording(Language language) {
  if (language == Language::fortran) {
    return {"fortran", "apio_iwait", "apio_iwrite", "apio_end_step"};
  }
  if (language == Language::python) {
    return {"python", "apio.iwait", "apio.iwrite", "Stream.end_step"};
  }
  if (language == Language::cxx) return {"c++", "FU", "LU", "Loop::end_step"};
  return {"c", "FU", "LU", "apio_end_step"};
}

}  // namespace apio::runtime
