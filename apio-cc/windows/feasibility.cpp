// Looks for signs that a write in a window cannot happen, or is to another array.
#include "windows/check.hpp"

namespace apio::cc {
namespace {

// The branches on the path from an LU to a write, and whether one run can take them all.
class PathConditions {
 public:
  PathConditions(Execution& execution, const Windows& windows, const Window& window, Id at)
      : execution_(execution), windows_(windows), window_(window), path_(window.path_to(at)) {
    std::vector<bool> open(trace_.nodes.size());
    for (const OpenNode& each : window.open_nodes) open[each.node] = true;
    std::vector<bool> is_lu(trace_.nodes.size());
    for (const Id lu : window.lus) is_lu[windows.marks()[lu].node] = true;
    const auto exposed =
        trace_.ancestors({path_.back()}, [&](Id id) { return open[id] && !is_lu[id]; });
    const auto leading = trace_.ancestors({path_.back()}, [&](Id id) { return !is_lu[id]; });

    bool ended = false;
    for (std::size_t i = 1; i < path_.size(); ++i) {
      const Node& node = trace_.nodes[path_[i]];
      ended = ended || node.kind == Node::Kind::end_step;
      if (path_[i] <= path_[i - 1])
        (ended || trace_.loops[node.loop].steps ? next_step_ : next_iteration_) = true;
      if (node.kind != Node::Kind::arm) continue;
      for (const Id other : trace_.nodes[path_[i - 1]].after) {
        const Node& sibling = trace_.nodes[other];
        if (sibling.kind != Node::Kind::arm || sibling.arm == node.arm ||
            trace_.arms[sibling.arm].branch != trace_.arms[node.arm].branch || exposed[other]) {
          continue;
        }
        if (leading[other] && !encloses(node.arm, path_.back())) {
          bypasses_.emplace_back(node.arm, sibling.arm);
        } else if (is_users(node.arm)) {
          controllers_.push_back({node.arm, next_step_ || next_iteration_});
        }
      }
    }
  }

  // An arm whose condition may rule the path out, or 0.
  Id suspect() const {
    for (const auto& [taken, other] : bypasses_) {
      if (!controllers_.empty() || looks_deliberate(taken, other)) return taken;
    }
    for (const Controller& controller : controllers_) {
      if (controller.in_later_iteration && condition(controller.arm).tests_first_step)
        return controller.arm;
    }
    for (Id arm = trace_.nodes[path_.front()].arm; arm != 0; arm = trace_.arms[arm].parent) {
      if (!is_users(arm)) continue;
      if (next_iteration_ && !encloses(arm, path_.back())) return arm;
      for (const Controller& controller : controllers_) {
        if (may_exclude(arm, controller.arm)) return controller.arm;
      }
      for (const auto& [taken, other] : bypasses_) {
        if (may_exclude(arm, taken)) return taken;
      }
    }
    return 0;
  }

 private:
  struct Controller {
    Id arm;
    bool in_later_iteration;  // It is met in a later iteration than the LU.
  };

  const Condition& condition(Id arm) const {
    return program_.conditions[trace_.arms[arm].condition];
  }
  // Whether the arm is of the user's own `if`, and not of a loop's test.
  bool is_users(Id arm) const {
    return trace_.arms[arm].condition != 0 && !condition(arm).guards_loop;
  }

  bool encloses(Id arm, Id node) const {
    Id inner = trace_.nodes[node].arm;
    while (inner != 0 && inner != arm) inner = trace_.arms[inner].parent;
    return inner != 0;
  }

  // Whether the FU in the arm `other` seems to be left out just where it is not needed.
  bool looks_deliberate(Id taken, Id other) const {
    const Condition& test = condition(taken);
    if (program_.files[trace_.arms[taken].location.file].system || test.clause ||
        test.guards_loop || (test.tests_first_step && test.varies)) {
      return true;
    }
    if (!any_of(window_.ends, [&](Id id) { return encloses(other, id); })) return false;
    if (!test.flag) return test.tests_first_step;
    for (Id id = 1; id < trace_.nodes.size() && !test.tests_first_step; ++id) {
      if (encloses(other, id) && windows_.changes_at(id, window_.address)) return false;
    }
    return true;
  }

  bool may_exclude(Id first, Id second) const {
    const Condition& a = condition(first);
    const Condition& b = condition(second);
    if (trace_.arms[first].branch == trace_.arms[second].branch) {
      return first != second && (!a.varies || a.tests_first_step);
    }
    return intersect(a.variables, b.variables);
  }

  const Execution& execution_;
  const Program& program_ = execution_.program();
  const Trace& trace_ = execution_.trace();
  const Windows& windows_;
  const Window& window_;
  Ids path_;
  std::vector<std::pair<Id, Id>> bypasses_;  // Arms that avoid an FU, each with its other side.
  std::vector<Controller> controllers_;      // Arms that the write is control dependent on.
  bool next_step_ = false;  // The path takes a back edge of the time loop, or of another loop.
  bool next_iteration_ = false;
};

}  // namespace

bool may_share_allocation(Execution& execution, const Windows& windows, Id array,
                          const Access& access) {
  const Places& places = execution.places();
  const Trace& trace = execution.trace();
  const Place& written = places[access.place];
  bool shared = places[array].is_element() || trace.subdivided.count(array) != 0 ||
                (written.is_element() && !execution.memory().is_reassigned(access.place));
  for (Id field = 1; field < trace.fields.size(); ++field) {
    for (const Id address : windows.addresses(field)) {
      shared = shared || (address != array && places.array_of(address) == array);
    }
  }
  const bool whole = access.kind == Access::release || access.kind == Access::destruction;
  return shared && !whole;
}

std::string caveat_about(Execution& execution, const Windows& windows, const Window& window,
                         const Conflict& conflict) {
  const Trace& trace = execution.trace();
  if (windows.sole_address(windows.marks()[window.lus.front()].event.operand) != window.address) {
    return "the LU may name another array";
  }
  if (window.open_nodes[conflict.at].maybe_released)
    return "an FU on the way may or may not name the same array";

  if (may_share_allocation(execution, windows, window.address, *conflict.access))
    return "it may be to another part of the same allocation";

  const Id arm = PathConditions(execution, windows, window, conflict.at).suspect();
  if (arm == 0) return "";
  return "that depends on the condition at " +
         execution.program().file_and_line(trace.arms[arm].location);
}

}  // namespace apio::cc
