// A range of the solver's memory.
#pragma once

#include <cstdint>

namespace apio::windows {

struct Span {
  std::uintptr_t begin = 0;
  std::uint64_t size = 0;

  Span() = default;
  Span(const void* first, std::uint64_t bytes)
      : begin(reinterpret_cast<std::uintptr_t>(first)), size(bytes) {}

  // An empty span overlaps those that start where it does.
  bool overlaps(const Span& other) const {
    return begin == other.begin || (begin < other.begin + other.size && other.begin < begin + size);
  }
};

}  // namespace apio::windows
