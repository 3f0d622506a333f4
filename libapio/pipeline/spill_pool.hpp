// The bounded memory that FU copies unwritten pieces into. Not thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "base/pages.hpp"

namespace apio::pipeline {

// Buffers are kept for reuse, since touching fresh memory costs more than the copy.
class SpillPool {
 public:
  void set_cap(std::uint64_t cap);
  std::uint64_t cap() const { return cap_; }
  std::uint64_t allocated() const { return allocated_; }

  // Nothing if the cap is reached, or the system has no memory.
  std::optional<base::Pages> take(std::size_t size);
  // Throws if the system has no memory.
  base::Pages take_past_cap(std::size_t size);
  void give_back(base::Pages buffer);

 private:
  void shrink_to(std::uint64_t size);

  std::uint64_t cap_ = 0;
  std::uint64_t allocated_ = 0;  // Idle or taken.
  std::uint64_t taken_ = 0;
  std::multimap<std::size_t, base::Pages> idle_;
};

}  // namespace apio::pipeline
