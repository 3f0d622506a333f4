// What one field's files have cost this rank.
#pragma once

#include <chrono>
#include <cstdint>

#include "windows/history.hpp"

namespace apio::foam {

struct FieldStats {
  using Duration = std::chrono::steady_clock::duration;

  // Updated by the solver's thread.
  std::uint64_t files = 0;
  Duration solver{};
  windows::ArrayHistory array;
  windows::History history;

  // Updated by the writer's thread. The solver may read them after Writer::drain().
  std::uint64_t stored = 0;
  Duration writer{};
};

// Adds its own lifetime to a total.
class Stopwatch {
 public:
  explicit Stopwatch(FieldStats::Duration& total) : total_(total) {}
  ~Stopwatch() { total_ += std::chrono::steady_clock::now() - start_; }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  FieldStats::Duration& total_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace apio::foam
