// The long list of numbers that is nearly all of a field's file, and its ascii form.
#pragma once

#include <cstddef>
#include <cstdint>

#include "format/number_text.hpp"
#include "scalar.H"

namespace apio::foam {

struct Numbers {
  const Foam::scalar* data = nullptr;
  std::size_t count = 0;  // Counts scalars, not vectors or tensors.
  int components = 0;     // Scalars in each pair of brackets, or 0 for a field of plain scalars.

  std::size_t bytes() const { return count * sizeof(Foam::scalar); }
};

// How a file is written.
struct Style {
  bool ascii = false;
  bool compressed = false;
  int precision = 0;

  bool operator==(const Style& other) const {
    return ascii == other.ascii && compressed == other.compressed && precision == other.precision;
  }
};

// Formats some of a list's numbers, with each item on a new line. `first` is the index in the whole
// list of the first of them. Returns the end of the text.
char* format_numbers(const Numbers& part, std::uint64_t first, int precision, char* out);

}  // namespace apio::foam
