// How a step's time is shared among its nodes, and how much of it a window covers.
#pragma once

#include "windows/windows.hpp"

namespace apio::cc {

class Profile {
 public:
  explicit Profile(const Interpreter& interpreter);

  // Whether the loop, or one around it, holds a step.
  bool in_time_loop(Id loop) const;
  // The statement that the innermost such loop is.
  Id time_loop() const { return time_loop_; }
  // The node's fraction of a step.
  double of(Id node) const { return fractions_[node]; }
  // Replaces estimates by the seconds measured for some items, each with all that is inside it.
  // Returns the seconds in a step.
  double measure(const std::vector<std::pair<Ids, double>>& seconds);

  // For each node, how much of its time is in one of the windows. Those of two buffers add up.
  std::vector<double> cover(const Windows& all, const std::vector<Window>& windows) const;
  double sum(const std::vector<double>& cover, double at_most) const;

  // Whether the node starts the side of a choice that is taken for granted not to run: that of a
  // loop with no pass, or of a directive whose condition is false.
  bool is_unlikely(Id node) const;

 private:
  void normalise();

  const Program& program_;
  const Trace& trace_;
  std::vector<double> fractions_;
  Id time_loop_ = 0;
};

}  // namespace apio::cc
