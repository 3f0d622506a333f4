// Each node has its own clock, with its own origin and rate. This relates two of them.
#pragma once

#include <functional>

#include "mpi/team.hpp"
#include "trace/events.hpp"

namespace apio::trace {

// Turns this rank's times into another clock's, along the line through two comparisons.
class ClockMap {
 public:
  // `read` asks for the other clock's time. The first comparison and the last are used.
  void compare(const std::function<Clock::time_point()>& read);
  // Collective: the same, with the root's clock.
  void compare_with_root(const mpi::Team& team);

  Clock::time_point to_other(Clock::time_point mine) const;
  Clock::time_point from_other(Clock::time_point other) const;

 private:
  struct Comparison {
    Clock::time_point at;
    Clock::duration ahead{};  // How far the other clock is ahead.
  };

  Clock::duration ahead_at(Clock::time_point mine) const;

  std::optional<Comparison> first_;
  Comparison last_;
};

}  // namespace apio::trace
