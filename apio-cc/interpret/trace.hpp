// Every path through a run of the program, with each call opened up, and what happens along it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "interpret/memory.hpp"

namespace apio::cc {

// A call, in the chain of calls that leads to it.
struct Context {
  Id parent = 0;
  Id function = 0;
  Location call;
  bool indirect = false;
};

// A item, in one context.
struct Instance {
  Id parent = 0;
  Id item = 0;
  Id context = 0;
  Id loop = 0;
};

// A loop that may hold a directive, in one context. A walk over cells is none.
struct Loop {
  Id parent = 0;
  Id instance = 0;
  double passes = 1;   // An estimate.
  bool steps = false;  // It holds a step.
};

// One side of a choice, in one context.
struct Arm {
  Id parent = 0;
  Id choice = 0;  // Shared with the other side.
  Id condition = 0;
  bool holds = false;
  Location location;
};

struct Access {
  enum class Kind : std::uint8_t {
    read,
    ghost_write,
    write,
    release,
    destruction,  // A write or a release as a variable dies.
    unseen,       // Unseen code may read and write all that has escaped, and any library's state.
    havoc,        // Anything may be written.
    ordered,      // Input, output, communication, or another use of a library's state.
    barrier,      // It may affect any statement, or depend on any: libapio, or the rounding mode.
    sets_errno,
    uses_errno,  // Also a barrier.
    pending      // A write by an operation that was started earlier and may not be complete.
  };
  // An unchecked access happens only if an index leaves its array, or a promise falls short. The
  // check takes it that neither does, since libapio guards each window. Nothing guards a schedule.
  enum class Certainty : std::uint8_t { unchecked, possible, likely, sure };
  Kind kind = Kind::read;
  Certainty certainty = Certainty::sure;
  Id place = 0;
  Id epoch = 0;
  Id context = 0;
  Id cause = 0;      // The function called, or for havoc the name of the reason.
  Value ghosts = 0;  // The arrays that a ghosts directive covers here.
  Location location;
};

struct Node {
  enum class Kind : std::uint8_t {
    work,
    arm,
    point,  // The start of its instance. `detail` is an index into Trace::saved_states.
    fu,     // This and the next four have an index into Trace::events.
    lu,
    begin_step,
    end_step,
    close,  // Of a stream, or anything else that waits for all its writes.
    leave   // The end of a function whose callers are not seen.
  };
  Kind kind = Kind::work;
  Id detail = 0;
  Id instance = 0;
  Id arm = 0;
  Id loop = 0;
  Id first_access = 0;
  Id last_access = 0;
  double cost = 0;  // An estimate, with loops multiplied out.
  Ids before;
  Ids after;
};

struct Event {
  Node::Kind kind = Node::Kind::fu;
  Value operand = 0;  // An array, or a stream; nothing for all streams.
  Id spelling = 0;
  Id context = 0;
  Id epoch = 0;
  Location location;
  // The fields that may be at the operand, and at the end of a step all: each with its address.
  std::vector<std::pair<Id, Value>> fields;
  bool parallel = false;  // It is in an OpenMP region.
};

struct SavedState {
  State state;
  Id frame = 0;  // The place of local 0.
};

struct Field {
  std::string name;
  Location location;
  Value streams = 0;
  Value data = 0;  // Its address; or, if it moves, the context for `locate`.
  bool moving = false;
  Value locate = 0;  // Nothing if `data` is the address of a pointer.
  double bytes_per_cell = 0;
  // It is OpenFOAM's, so a directive names it, and the adapter notices changes in its window.
  bool guarded = false;
};

struct Trace {
  std::vector<Node> nodes{1};
  std::vector<Access> accesses;
  std::vector<Event> events;
  std::vector<SavedState> saved_states;
  Table<Context> contexts;
  Table<Instance> instances;
  Table<Arm> arms;
  Table<Loop> loops;
  Table<Field> fields;
  // Functions that also run where no point was recorded: for each cell, or on several threads.
  std::set<Id> hot;
  std::set<Id> entered;
  std::set<Id> roots;       // The functions that a run started from.
  std::map<Id, Id> frames;  // The function of each, by the place of its local 0.
  std::set<Id> subdivided;  // Arrays that some variable points into the middle of as a step begins.
  bool calls_unseen = false;
};

}  // namespace apio::cc
