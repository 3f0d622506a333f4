// The result of interpreting a program: a control-flow graph with every call inlined, whose nodes
// list the memory that they access.
#pragma once

#include "interpret/memory.hpp"

namespace apio::cc {

// Thrown when a program exceeds the limits on statements, nodes or nested calls.
struct TooComplex {};

// For estimates of cost: the iterations of a loop over the mesh.
constexpr double long_loop_trips = 10000;

struct Settings {
  bool with_points = false;  // Only then can anything be placed or moved.
  // An arm with no braces has an instance too, and each statement that writes has an access of its
  // own.
  bool for_learning = false;
  // Before the time loop, unseen code is taken to change only the pointers that it is given, or
  // that are still null.
  bool trusts_set_up = false;
  bool is_patient = false;  // The build would fail without a result.
};

// A calling context: one call, linked to the chain of calls that leads to it.
struct Context {
  Id parent = 0;
  Id function = 0;
  Location call;
  bool indirect = false;
};

// A block item in one calling context. Its parent is the instance that encloses or calls it.
struct Instance {
  Id parent = 0;
  Id item = 0;
  Id context = 0;
  Id loop = 0;
};

// An outer loop, in one context. Inner loops, such as those over the mesh, take no directives.
struct Loop {
  Id parent = 0;
  Id instance = 0;
  double trips = 1;    // An estimate.
  bool steps = false;  // It holds a step.
};

// One side of a branch, in one context.
struct Arm {
  Id parent = 0;
  Id branch = 0;  // The same for both sides.
  Id condition = 0;
  bool holds = false;  // It is the side where the condition is true.
  Location location;
};

// How surely an access happens. An unchecked one happens only if an index leaves its array, or a
// directive's promise is false. The check ignores it, since libapio guards each window at run time.
// The scheduler heeds it, since nothing guards a reordering.
enum class Certainty : std::uint8_t { unchecked, possible, likely, sure };

// The statement that makes an access.
struct Origin {
  Location location;
  Id callee = 0;  // The function that it calls, if the access stands for that function's body.
};

struct Access : Origin {
  enum Kind : std::uint8_t {
    read,
    ghost_write,
    write,
    release,
    destruction,  // A write or a release as a variable goes out of scope.
    unseen,       // Unseen code may read and write all that has escaped, and any library's state.
    havoc,        // Anything may be written.
    ordered,      // Input, output, communication, or another use of a library's state.
    barrier,      // It may affect any statement, or depend on any: libapio, or the rounding mode.
    sets_errno,
    uses_errno,  // Also a barrier.
    pending      // A write by an operation that was started earlier and may not be complete.
  };
  Kind kind = read;
  Certainty certainty = Certainty::sure;
  Id place = 0;
  Id epoch = 0;  // Memory::epoch() when it happened.
  Id context = 0;
  Value ghosts = 0;          // The arrays that a ghosts directive covers here.
  Id reason = 0;             // For havoc, in Program::names.
  bool conditional = false;  // It is under an `if` of the user's, inside an inner loop.
};

struct Node {
  enum class Kind : std::uint8_t {
    work,
    arm,    // The start of one side of a branch.
    point,  // The start of its instance, where a statement may be inserted.
    fu,     // This and the kinds below have an event.
    lu,
    begin_step,
    end_step,
    close,  // Of a stream, or anything else that waits for all its writes.
    leave   // The end of a function whose callers are not seen.
  };
  Kind kind = Kind::work;
  Id event = 0;
  Id saved_state = 0;  // For a point.
  Id instance = 0;     // These three are the innermost that enclose it.
  Id arm = 0;
  Id loop = 0;
  Id first_access = 0;
  Id last_access = 0;  // One past the last.
  double cost = 0;     // An estimate, with loops multiplied out.
  Ids before;          // Predecessors.
  Ids after;           // Successors.
};

// A call of libapio that opens or closes windows.
struct Event {
  bool is_directive() const { return kind == Node::Kind::fu || kind == Node::Kind::lu; }

  Node::Kind kind = Node::Kind::fu;
  Value operand = 0;  // An array or a stream. Empty for all streams.
  Id spelling = 0;    // The operand's text, in Program::names.
  Id context = 0;
  Location location;
  // Each field that the operand may be, with its address. At the end of a step, every field.
  std::vector<std::pair<Id, Value>> fields;
  bool parallel = false;  // It is in an OpenMP region.
  Id named = 0;           // The field, for a directive that names that and not an array.
};

// What is needed to evaluate a term at an insertion point.
struct SavedState {
  State state;
  Id frame = 0;  // The place of local 0.
};

struct Field {
  std::string name;
  Value streams = 0;
  Value data = 0;  // Its address. For a moving field, the argument for `locate`.
  bool moving = false;
  Value locate =
      0;  // The function that finds a moving field. If empty, `data` points to a pointer.
  double bytes_per_cell = 0;
  // It is OpenFOAM's: only directives name it, and the adapter notices changes in its window.
  bool guarded = false;
  Words literals{};  // The names that it is known to be added under.
};

struct Trace {
  Slice<Access> accesses_of(Id node) const {
    return {accesses.data() + nodes[node].first_access, accesses.data() + nodes[node].last_access};
  }
  const Event& event_of(Id node) const { return events[nodes[node].event]; }
  const Instance& instance_of(Id node) const { return instances[nodes[node].instance]; }

  // Whether the loop, or one around it, holds a step.
  bool in_time_loop(Id loop) const;
  // For each instance, 1 + the index of the group that has its item, or an enclosing one's; or 0.
  std::vector<std::size_t> group_instances(const std::vector<Ids>& groups) const;
  // These mark the nodes that can be reached from `from`, against the edges or along them. A node
  // that fails `passes` is marked, but the search does not go on from it.
  using Test = std::function<bool(Id)>;
  std::vector<bool> ancestors(Ids from, const Test& passes = {}) const {
    return search(std::move(from), &Node::before, passes);
  }
  std::vector<bool> descendants(Ids from, const Test& passes) const {
    return search(std::move(from), &Node::after, passes);
  }

  std::vector<Node> nodes{1};
  std::vector<Access> accesses;
  std::vector<Event> events;
  std::vector<SavedState> saved_states;
  Table<Context> contexts;
  Table<Instance> instances;  // Each comes after its parent.
  Table<Arm> arms;
  Table<Loop> loops;
  Table<Field> fields;
  // Functions that also run where no insertion point is recorded: in inner loops, or on threads.
  std::set<Id> hot;
  std::set<Id> entered;     // The functions whose bodies were run.
  std::set<Id> roots;       // The functions that a run started from.
  std::map<Id, Id> frames;  // The function of each frame, by the place of its local 0.
  std::set<Id> subdivided;  // Arrays that some variable points into the middle of as a step begins.
  bool calls_unseen = false;
  bool set_up_calls_unseen = false;  // These two are for calls before the time loop, and in it.
  bool step_calls_unseen = false;

 private:
  std::vector<bool> search(Ids from, Ids Node::* edges, const Test& passes) const;
};

}  // namespace apio::cc
