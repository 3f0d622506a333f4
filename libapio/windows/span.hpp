// A range of the solver's memory.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>

#include "base/pages.hpp"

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

  // False if the solver has freed some of it, and the allocator has given that back.
  bool mapped() const {
    const std::uintptr_t skipped = begin % base::memory_page_size();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the system call only looks the range up
    return msync(reinterpret_cast<void*>(begin - skipped), size + skipped, MS_ASYNC) == 0 ||
           errno != ENOMEM;
  }
};

}  // namespace apio::windows
