// The fraction of a step's time that each node takes, estimated or measured.
#pragma once

#include "windows/windows.hpp"

namespace apio::cc {

class Profile {
 public:
  Profile(const Execution& execution, const Windows& windows);

  // The instance of the time loop's statement, or 0 if there is none.
  Id time_loop() const { return time_loop_; }
  double of(Id node) const { return fractions_[node]; }
  // Replaces the estimates for each group of block items, with all that is inside them, by the
  // seconds that were measured for it. Returns the seconds in a step.
  double measure(const std::vector<Ids>& groups, const std::vector<double>& seconds);

  // For each node, the part of its time that is in the windows. Those of two buffers add up.
  std::vector<double> cover(const std::vector<Window>& windows) const;
  // The fraction of a step that is covered, with no node counted more than `at_most` times.
  double sum(const std::vector<double>& cover, double at_most) const;

  // Whether the node starts an arm that is assumed not to run: the one that skips a loop, or that
  // skips a directive with an `if` clause.
  bool is_unlikely(Id node) const;

 private:
  void normalise();

  const Program& program_;
  const Trace& trace_;
  const Windows& windows_;
  std::vector<double> fractions_;
  Id time_loop_ = 0;
};

}  // namespace apio::cc
