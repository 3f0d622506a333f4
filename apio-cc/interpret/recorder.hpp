// Appends nodes and accesses to a Trace, as the interpreter meets them.
#pragma once

#include "interpret/evaluator.hpp"
#include "interpret/trace.hpp"

namespace apio::cc {

// All the control-flow paths that have reached a statement with one state.
struct Path {
  State state;
  Ids tails;  // The last node of each.
};
using Paths = std::vector<Path>;
using Values = std::vector<Value>;

// A call on one path, with one callee and evaluated arguments.
struct Call : Origin {
  const Statement& statement;
  const op::Call& op;
  Values arguments;
  Value result = 0;  // Where the result goes.
};

// What the enclosing calls, loops and directives set for the statement that is being run.
struct Mode {
  Id frame = 0;
  Id context = 0;
  Id instance = 0;
  Id arm = 0;
  Id loop = 0;
  int depth = 0;                 // Of nested scopes.
  std::uint64_t iterations = 0;  // Tells apart the iterations of the enclosing unrolled loops.
  double weight = 1;             // How often the statement runs, as an estimate.
  Id first_access = 0;           // Of the call that is being summarised.
  Value ghosts = 0;              // The arrays that ghosts directives cover.
  bool in_loop = false;
  bool in_time_loop = false;
  bool in_inner_loop = false;  // In a loop that is not worth a directive.
  bool in_long_loop = false;   // In an inner loop that is taken to go over the mesh.
  bool called_in_inner_loop = false;
  bool in_inner_branch = false;  // Under an `if` of the user's, inside an inner loop.
  bool parallel = false;
  bool in_try = false;
  bool in_cleanup = false;
  bool effects_declared = false;  // Under a segment directive.
  bool silent = false;            // Only a result is wanted, so nothing is recorded.
};

// Undoes changes to the mode at the end of its scope.
class SavedMode {
 public:
  explicit SavedMode(Mode& mode) : mode_(mode), before_(mode) {}
  SavedMode(const SavedMode&) = delete;
  SavedMode& operator=(const SavedMode&) = delete;
  ~SavedMode() { mode_ = before_; }

 private:
  Mode& mode_;
  Mode before_;
};

// How far a library call may reach beyond the data member whose address it is given, as in
// memset(&q->rho, 0, sizeof *q).
struct Overrun {
  Value objects = 0;  // The whole objects that it may touch. Empty if it stays in the member.
  Certainty certainty = Certainty::unchecked;
  bool known = false;  // The length is known, and is too long.
};

class Recorder {
 public:
  // Running totals. Comparing them before and after a statement shows what it did.
  struct Counts {
    double cost = 0;
    std::size_t sync_points = 0;  // Events and MPI calls. A loop that has one is an outer loop.
    std::size_t steps = 0;        // Beginnings and ends of steps.
    std::size_t unsummarisable = 0;
  };
  struct Checkpoint {
    std::size_t nodes, accesses, events, saved_states, hot;
    double cost;
  };

  Recorder(Memory& memory, Trace& trace, Settings settings)
      : memory_(memory), trace_(trace), settings_(settings) {}

  const Settings& settings() const { return settings_; }
  Memory& memory() { return memory_; }
  Trace& trace() { return trace_; }
  Mode& mode() { return mode_; }
  Evaluator terms() { return {memory_, mode_.frame}; }
  Counts& counts() { return counts_; }
  // Notes an effect that replaying a call's accesses would not repeat.
  void forbid_summary() { ++counts_.unsummarisable; }

  Id context_of(Id parent, Id function, Location call);
  // A number for the statement in the current context and unrolled iteration.
  Id site_of(const Statement& statement);
  // These set the mode for what runs inside an item, an arm or an outer loop.
  void enter_item(Id item);
  void enter_arm(const Statement& branch, bool holds);
  void enter_loop(const Statement& loop, double trips, bool steps);
  void mark_hot(Id function);

  Node& add_node(Path& path, Node::Kind kind);
  void add_point(Path& path);
  // Call it when a path splits: the existing nodes are then shared, and take no more accesses.
  void seal() { sealed_ = static_cast<Id>(trace_.nodes.size()); }
  void spend(Path& path, double cost);

  // An access in the current context and epoch, not yet recorded.
  Access make(Access::Kind kind, Certainty certainty, Id place, Origin origin) const {
    return {origin, kind, certainty, place, memory_.epoch(), mode_.context};
  }
  // Whether a ghosts directive covers the array that the place is in.
  bool in_ghosts(Id place) const {
    return contains(places_.members(mode_.ghosts), places_.array_of(place));
  }
  // Whether a like access by another statement cannot stand for it.
  bool is_kept_apart(const Access& access) const {
    return settings_.for_learning && access.kind == Access::write &&
           access.certainty >= Certainty::likely;
  }
  // Adds one access to the path, weakened or dropped as the enclosing directives allow.
  void record(Path& path, Access access);
  // Records an access to each array that `address` may point into.
  void access(Path& path, Access::Kind kind, Value address, Origin origin,
              Certainty at_most = Certainty::sure);
  // Records an effect that has no place in memory.
  void note(Path& path, Access::Kind kind, Origin origin) {
    record(path, make(kind, Certainty::possible, 0, origin));
  }
  // Returns the address of new memory from this statement.
  Value allocate(const Statement& site, Path& path);
  // Records the access, and forgets the pointers to the memory.
  void release(Path& path, Value address, Location location);

  // For an access to `bytes` from `address`. Without those, an overrun is as sure as `if_unknown`.
  Overrun overrun_at(Value address, std::optional<Range> bytes, Certainty if_unknown);
  // For one argument of a call, with the length that the other arguments give.
  Overrun overrun_of(const Call& call, std::size_t argument, const State& state);
  void record_overrun(const Call& call, Access::Kind kind, const Overrun& overrun, Path& path);

  // A loop that has not reached its fixed point takes its last iteration back.
  Checkpoint checkpoint() const;
  void roll_back(const Checkpoint& to);

 private:
  Node& work_node(Path& path);

  Memory& memory_;
  Places& places_ = memory_.places();
  Trace& trace_;
  const Settings settings_;
  Mode mode_;
  Counts counts_;
  Id sealed_ = 0;
  Ids hot_log_;  // Trace::hot, in the order of insertion.
  std::map<std::tuple<Id, Id, Location>, Id> contexts_;
  std::map<std::tuple<Id, std::uint64_t, const Statement*>, Id> sites_;
  std::map<std::tuple<Id, Id, Id>, Id> instances_;
  std::map<std::tuple<Id, Id, bool>, Id> arms_;
  std::map<std::pair<Id, Id>, Id> loops_;
};

// A base for the parts that add to the trace. It has no state: only short names for the recorder's.
class RecorderClient {
 protected:
  explicit RecorderClient(Recorder& recorder) : recorder_(recorder) {}

  // NOLINTBEGIN(readability-identifier-naming): the parts inherit these as private members.
  Recorder& recorder_;
  Mode& mode_ = recorder_.mode();
  Trace& trace_ = recorder_.trace();
  Memory& memory_ = recorder_.memory();
  Places& places_ = memory_.places();
  const Program& program_ = memory_.program();
  // NOLINTEND(readability-identifier-naming)
};

}  // namespace apio::cc
