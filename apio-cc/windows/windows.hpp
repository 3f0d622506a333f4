// Finds windows: follows the trace from an LU until FUs, or the stream, have released all that the
// LU queued. The rules are those that libapio applies at run time.
#pragma once

#include "interpret/execution.hpp"

namespace apio::cc {

// An event at a node: one of the trace's, or a directive that --apio-auto has placed.
struct Mark {
  Id node = 0;
  Event event;
  bool placed = false;
};

// The field and the stream of a write that an LU queues. Either is 0 if it was not seen.
using QueuedWrite = std::pair<Id, Id>;

// A node that is reached while a window is open.
struct OpenNode {
  Id node = 0;
  Id from = 0;                  // The index of the open node before it. An LU has its own.
  std::uint64_t pending = 0;    // A bit for each queued write that has not been released.
  std::uint64_t fresh = 0;      // Of those, the ones whose step has not ended.
  bool maybe_released = false;  // Something on the way may have released the array.
};

// An access that may change a window's array. With no access, the path returns to unseen code.
struct Conflict {
  Id at = 0;  // The index of the open node.
  const Access* access = nullptr;
  Certainty certainty = Certainty::possible;
};

// All the paths on which some LUs keep one array queued.
struct Window {
  // The nodes from an LU to the open node with this index.
  Ids path_to(Id at) const;

  Id address = 0;
  Ids lus;  // Indices of marks.
  std::vector<QueuedWrite> queued;
  std::vector<OpenNode> open_nodes;  // Breadth first, starting with the LUs.
  std::vector<Conflict> conflicts;   // The nearest first.
  Ids ends;                          // The nodes that close it.
  bool has_fu = false;               // On some path an FU closes it, and not only the stream.
};

class Windows {
 public:
  explicit Windows(Execution& execution);

  const std::vector<Mark>& marks() const { return marks_; }
  const Ids& marks_at(Id node) const { return marks_at_[node]; }
  void add(Mark mark);
  // Takes back all but the first `count` marks.
  void keep_marks(std::size_t count);

  // One window for each LU in the text and each array that it names.
  std::vector<Window> all();
  // One window for each of the field's arrays. Each ends at a write, as if an FU stood there.
  std::vector<Window> of_field(Id field);

  // Whether all fields are OpenFOAM's. Then only an access that surely changes one counts.
  bool guarded() const { return guarded_; }
  // How surely the access changes the array at `address`, if it may.
  std::optional<Certainty> changes(const Access& access, Id address) const;
  bool changes_at(Id node, Id address) const {
    return any_of(trace_.accesses_of(node),
                  [&](const Access& each) { return changes(each, address); });
  }
  // The one address in `value`, but for what unseen code may have put there; or Places::unknown.
  Id sole_address(Value value) const;
  // Whether `value` is `address` on every run.
  bool is_surely(Value value, Id address) const;
  // Whether a stream of the field may have a step open at the node.
  bool in_step(Id node, Id field) {
    return any_of(streams(field), [&](Id stream) { return is_open(node, stream); });
  }
  // Where the field is at the ends of steps.
  const Ids& addresses(Id field) const { return addresses_[field]; }
  // The nodes that may change the field.
  Ids updaters(Id field) const;
  // The same by instance, for those around the nodes too.
  std::vector<bool> updating_instances(Id field) const;
  // Of the node's accesses that may change the field, the surest; or null.
  const Access* surest_write(Id node, Id field) const;
  // The streams that the field was added to. One that was not seen is 0.
  Ids streams(Id field) const;
  // Whether an event's operand may be the stream.
  bool may_be(Value operand, Id stream) const;

 private:
  std::optional<Certainty> may_change(const Access& access, Id address) const;
  std::vector<QueuedWrite> queued_by(const Mark& lu, Id address);
  bool is_open(Id node, Id stream);
  void follow(Window& window, bool stops_at_writes);
  void apply(const Event& event, Window& window, OpenNode& at) const;
  void apply_fu(const Event& event, Window& window, OpenNode& at) const;
  void find_conflict(Window& window, Id index);

  const Trace& trace_;
  Memory& memory_;
  Places& places_ = memory_.places();
  std::vector<Mark> marks_;
  std::vector<Ids> marks_at_{trace_.nodes.size()};
  std::vector<Ids> addresses_{trace_.fields.size()};
  std::vector<Ids> open_at_{trace_.nodes.size()};  // Scratch space for follow(), by node.
  std::map<Id, std::vector<bool>> open_steps_;     // By stream and node.
  std::set<Value> stream_operands_;
  bool has_steps_ = false;
  bool guarded_ = trace_.fields.size() > 1;
};

}  // namespace apio::cc
