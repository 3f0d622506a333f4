#include "windows/profile.hpp"

#include <numeric>

namespace apio::cc {

Profile::Profile(const Execution& execution, const Windows& windows)
    : program_(execution.program()),
      trace_(execution.trace()),
      windows_(windows),
      fractions_(trace_.nodes.size()) {
  std::vector<double> in_loop(trace_.loops.size());
  for (Id id = 1; id < trace_.nodes.size(); ++id) {
    const Node& node = trace_.nodes[id];
    if (!trace_.in_time_loop(node.loop)) continue;
    fractions_[id] = node.cost;
    Id loop = node.loop;
    while (!trace_.loops[loop].steps) loop = trace_.loops[loop].parent;
    in_loop[loop] += node.cost + 1;
  }
  // A loop over streams, or over whole runs, also holds a step. The busiest one is the time loop.
  const auto busiest =
      static_cast<Id>(std::max_element(in_loop.begin(), in_loop.end()) - in_loop.begin());
  time_loop_ = trace_.loops[busiest].instance;
  normalise();
}

void Profile::normalise() {
  const double total = std::accumulate(fractions_.begin(), fractions_.end(), 0.0);
  for (double& fraction : fractions_) fraction = total > 0 ? fraction / total : 0;
}

double Profile::measure(const std::vector<Ids>& groups, const std::vector<double>& seconds) {
  const std::vector<std::size_t> part = trace_.group_instances(groups);
  std::vector<double> estimates(seconds.size() + 1);
  for (Id id = 1; id < trace_.nodes.size(); ++id) {
    // A part that was estimated to cost nothing has its time spread evenly.
    if (trace_.in_time_loop(trace_.nodes[id].loop)) fractions_[id] += 1e-15;
    estimates[part[trace_.nodes[id].instance]] += fractions_[id];
  }
  const double measured = std::accumulate(seconds.begin(), seconds.end(), 0.0);
  const double step = measured / std::max(1 - estimates.front(), 1e-9);
  for (Id id = 1; id < trace_.nodes.size(); ++id) {
    const std::size_t in = part[trace_.nodes[id].instance];
    if (fractions_[id] > 0) fractions_[id] *= in == 0 ? step : seconds[in - 1] / estimates[in];
  }
  normalise();
  return step;
}

bool Profile::is_unlikely(Id node) const {
  const Arm& arm = trace_.arms[trace_.nodes[node].arm];
  const Condition& condition = program_.conditions[arm.condition];
  return trace_.nodes[node].kind == Node::Kind::arm && !arm.holds &&
         (condition.guards_loop || condition.clause);
}

std::vector<double> Profile::cover(const std::vector<Window>& windows) const {
  std::vector<double> covered(trace_.nodes.size());
  for (const Window& window : windows) {
    Ids ends = window.ends;
    std::set<Id> writing;  // Instances. Their paths that skip the write are taken not to run.
    for (const Conflict& conflict : window.conflicts) {
      ends.push_back(window.open_nodes[conflict.at].node);
      writing.insert(trace_.nodes[ends.back()].instance);
    }
    std::vector<bool> inside(trace_.nodes.size());
    for (const OpenNode& at : window.open_nodes) {
      const Node& node = trace_.nodes[at.node];
      inside[at.node] = node.kind != Node::Kind::work || writing.count(node.instance) == 0;
    }
    std::set<Id> closing_loops;
    for (const Id end : ends) {
      inside[end] = false;
      for (Id loop = trace_.nodes[end].loop; loop != 0; loop = trace_.loops[loop].parent)
        closing_loops.insert(loop);
    }
    Ids starts;
    std::vector<bool> is_start(trace_.nodes.size());
    for (const Id lu : window.lus) {
      starts.push_back(windows_.marks()[lu].node);
      is_start[starts.back()] = inside[starts.back()] = true;
    }
    const auto open =
        trace_.descendants(starts, [&](Id id) { return inside[id] && !is_unlikely(id); });
    const auto shut =
        trace_.descendants(ends, [&](Id id) { return !is_start[id] && !is_unlikely(id); });
    for (Id id = 1; id < trace_.nodes.size(); ++id) {
      if (!open[id] || !inside[id]) continue;
      // In a loop with an FU, the window is open for one iteration at most.
      double part = 1;
      for (Id loop = trace_.nodes[id].loop; loop != 0; loop = trace_.loops[loop].parent) {
        if (closing_loops.count(loop) != 0) part /= trace_.loops[loop].trips;
      }
      covered[id] += shut[id] && !is_start[id] ? std::min(part, 0.5) : part;
    }
  }
  return covered;
}

double Profile::sum(const std::vector<double>& cover, double at_most) const {
  double total = 0;
  for (std::size_t id = 0; id < cover.size(); ++id)
    total += fractions_[id] * std::min(cover[id], at_most);
  return total;
}

}  // namespace apio::cc
