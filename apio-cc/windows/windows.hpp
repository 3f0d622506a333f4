// Follows a trace from an LU until FUs, or the stream, have released all that it queued.
#pragma once

#include <optional>

#include "interpret/interpreter.hpp"

namespace apio::cc {

// An event at a node: one of the trace's, or a directive that is being placed.
struct Mark {
  Id node = 0;
  Event event;
  bool placed = false;
};

// All the paths on which some LUs keep one array queued.
struct Window {
  // A stream's write of a field. Either is 0 if it was not seen.
  struct QueuedWrite {
    Id field = 0;
    Id stream = 0;
    bool operator<(const QueuedWrite& other) const {
      return std::pair(field, stream) < std::pair(other.field, other.stream);
    }
  };
  // A node that is reached with the window open. The first ones are the LUs.
  struct OpenNode {
    Id node = 0;
    Id from = 0;                  // The reach before it; itself at an LU.
    std::uint64_t pending = 0;    // A bit for each claim that still holds.
    std::uint64_t fresh = 0;      // Of those, the ones whose step has not ended.
    bool maybe_released = false;  // Something on the way may have released the array.
  };
  // What may change the array there. With no access, the path leaves the code that is seen.
  struct Conflict {
    Id at = 0;
    const Access* access = nullptr;
    Access::Certainty certainty = Access::Certainty::possible;
  };

  bool holds(Id field) const;
  // The nodes from an LU to the reach.
  Ids path_to(Id at) const;

  Id address = 0;
  Ids lus;  // Indices of marks.
  std::vector<QueuedWrite> queued;
  std::vector<OpenNode> open_nodes;
  std::vector<Conflict> conflicts;  // The nearest first.
  Ids ends;                         // Nodes.
  bool has_fu = false;              // An FU, and not only the stream, ends it somewhere.
};

// Marks the nodes that can be reached from `from`, along edges or against them. A node for which
// `passes` is false is marked, but not left.
std::vector<bool> reachable_nodes(const Trace& trace, Ids from, bool forwards,
                                  const std::function<bool(Id)>& passes);

class Windows {
 public:
  explicit Windows(Interpreter& interpreter);

  const std::vector<Mark>& marks() const { return marks_; }
  const Ids& marks_at(Id node) const { return marks_at_[node]; }
  void add(Mark mark);
  void keep_marks(std::size_t count);

  // One for each LU in the text and each array that it names.
  std::vector<Window> all();
  // One for each of the field's arrays. Each ends at a write, as if an FU stood there.
  std::vector<Window> of_field(Id field);

  // Whether all fields are guarded. Then only what surely changes one counts.
  bool guarded() const { return guarded_; }
  // How surely the access changes the array at `address`, if it may.
  std::optional<Access::Certainty> changes(const Access& access, Id address) const;
  const Access* change_at(Id node, Id address) const;
  // The one address in `value`, leaving out what unseen code may have put there; or `unknown`.
  Id sole_address(Value value) const;
  // Whether `value` is `address` on every run.
  bool is_surely(Value value, Id address) const;
  // Whether a stream of the field may have a step open.
  bool in_step(Id node, Id field);
  // Where the field is at the ends of steps.
  const Ids& addresses(Id field) const { return addresses_[field]; }
  // The nodes that may change it.
  Ids updaters(Id field) const;
  Ids streams(Id field) const;
  bool may_be(Value operand, Id stream) const;

 private:
  std::optional<Access::Certainty> may_change(const Access& access, Id address) const;
  std::vector<Window::QueuedWrite> queued_by(const Mark& lu, Id address);
  bool is_open(Id node, Id stream);
  void follow(Window& window, bool stops_at_writes);
  void apply(const Event& event, Window& window, Window::OpenNode& at) const;
  void apply_fu(const Event& event, Window& window, Window::OpenNode& at) const;
  void find_conflict(Window& window, Id index);

  const Trace& trace_;
  Places& places_;
  Memory& memory_;
  std::vector<Mark> marks_;
  std::vector<Ids> marks_at_;
  std::vector<Ids> addresses_;
  std::vector<Ids> open_at_;  // Work space, by node.
  std::map<Id, std::vector<bool>> open_steps_;
  std::set<Value> stream_operands_;
  bool has_steps_ = false;
  bool guarded_;
};

}  // namespace apio::cc
