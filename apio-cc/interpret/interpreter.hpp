// Runs a Program on sets of addresses, and records a Trace.
//
// It enters every call anew, so a routine that is given two different arrays is seen to write each
// at its own call. Paths are joined where they meet, unless that would confuse two arrays: the even
// and the odd steps of a solver that swaps its buffers stay apart in the trace.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "interpret/trace.hpp"

namespace apio::cc {

// The program is too large or too tangled to follow.
struct TooComplex {};

class Interpreter {
 public:
  // With `points`, the trace has the state at each point.
  Interpreter(const Program& program, bool points);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;

  // From main, if it is seen, and from whatever else leads to a directive or a step in an own unit.
  Interpreter& run();

  const Program& program() const { return program_; }
  const Trace& trace() const { return trace_; }
  Places& places() { return places_; }
  Memory& memory() { return memory_; }

  // These leave the trace as it is.
  Value evaluate(const SavedState& saved, Id term);
  Value result_of(const State& state, Id function, Value argument);
  Value address_of(const State& state, const Field& field);
  Event event_at(const State& state, Node::Kind kind, Value operand);
  // The writes that were started earlier and may still go on: receives, and other threads'.
  std::vector<Access> pending(const State& state);

 private:
  // The paths that have led here with one state.
  struct Path {
    State state;
    Ids tails;
  };
  using Paths = std::vector<Path>;
  using Values = std::vector<Value>;
  using Uses = std::set<std::pair<Access::Kind, Id>>;   // Each with its array.
  using Waiting = std::map<std::pair<Id, int>, Paths>;  // By label and depth of scope.

  struct Call {
    const Statement& statement;
    Id function;
    Values arguments;
    Value result;
  };

  // What a library may use beyond the data member that it is given the address of.
  struct Overrun {
    Value whole_object = 0;  // Nothing if it stays inside.
    Access::Certainty certainty = Access::Certainty::unchecked;
    bool known = false;  // The length is known, and is too long.
  };

  // What a call did, where it changed no pointer but its result.
  struct Summary {
    std::vector<Memory::Query> queries;
    std::vector<Access> accesses;
    Value result = 0;
    Id context = 0;
    double cost = 0;
    std::size_t version = 0;
    Ids entered;
    bool has_landmark = false;
    bool raises = false;
  };

  // All that a call or a statement sets for what runs inside it.
  struct Mode {
    Id frame = 0;
    Id context = 0;
    Id instance = 0;
    Id arm = 0;
    int depth = 0;
    std::uint64_t passes = 0;  // Tells apart the passes of the enclosing unrolled loops.
    double weight = 1;
    Id loop = 0;
    bool in_loop = false;
    bool parallel = false;
    bool in_time_loop = false;   // Inside a time loop, where the arrays that matter are known.
    bool in_long_loop = false;   // Inside a long loop.
    bool in_inner_loop = false;  // Inside any loop that is not worth a directive.
    bool called_in_inner_loop = false;  // So was the call.
    bool in_try = false;
    bool in_cleanup = false;
    bool effects_declared = false;  // Inside a segment directive.
    bool silent = false;
    Value ghosts = 0;
  };
  class Within;

  // interpreter.cpp
  void execute(Id id, Paths& paths);
  void execute_simple(const Statement& statement, Path& path);
  void execute_item(const Statement& statement, Paths& paths);
  void execute_scope(const Statement& statement, Paths& paths);
  void execute_choice(Id id, Paths& paths);
  void execute_loop(Id id, Paths& paths);
  void execute_attempt(const Statement& statement, Paths& paths);
  void execute_vouched(const Statement& statement, Paths& paths);
  void burn(std::size_t statements);
  bool holds_step(Id statement);
  void merge(Paths& paths, Paths more);
  void jump(Id label, Paths paths);
  Paths land(Id label);

  // terms.cpp
  Value evaluate(const State& state, Id id);
  Value each(Value value, const std::function<Id(Id)>& map);
  std::optional<bool> truth(Value value) const;
  std::optional<Range> range_of(const State& state, Id id);
  void assume(State& state, Id condition, bool holds);

  // recording.cpp
  Node& add_node(Path& path, Node::Kind kind, Id detail = 0);
  Node& work_node(Path& path);
  void spend(Path& path, double cost);
  void record(Path& path, Access access);
  void access(Path& path, Access::Kind kind, Value address, Location location, Id cause = 0,
              Access::Certainty at_most = Access::Certainty::sure);
  void note(Path& path, Access::Kind kind, Location location, Id cause);
  void event(Path& path, Node::Kind kind, Value operand, Location location, Id spelling = 0);
  void release(Path& path, Value address, Location location);
  void disown(Path& path, Value address, Location location);
  Id context_of(Id parent, Id function, Location call);
  Id site_of(const Statement& statement);

  // calls.cpp
  void execute_call(const Statement& statement, Paths& paths);
  void enter(const Call& call, Paths& paths);
  void mark_hot(Id function);
  void recur(Call call, Paths& paths);
  void run_body(Id id, Id frame, Paths& paths);
  bool replay(const Summary& summary, const Call& call, Path& path);
  Id rebased(Id context, Id from, Id to);
  Id frame_of(Id function, int activation);
  void run_root(Id id, const State& start);

  // externals.cpp
  void call_external(const Call& call, Path& path);
  void call_unseen(const Call& call, Path& path, bool reaches_globals);
  void call_recursive(const Call& call, Path& path);
  void call_known(const Call& call, std::string_view effects, Path& path);
  void use_argument(const Call& call, std::size_t index, char letter, Path& path);
  void copy_bytes(const Call& call, std::size_t to, Path& path);
  Value allocate(const Statement& site, Path& path);
  void give_result(const Call& call, Value value, Path& path);

  // standard_calls.cpp
  void add_hidden_effects(const Call& call, Path& path);
  void share_elements(const Call& call, Path& path);
  void call_standard(const Call& call, Path& path);

  // overruns.cpp
  Overrun overrun_of(const Call& call, std::size_t argument, const State& state);
  Overrun overrun_of(Value address, std::optional<Range> bytes, Access::Certainty if_unknown);
  void add_overrun(const Call& call, Access::Kind kind, const Overrun& overrun, Path& path);

  // requests.cpp
  void begin_request(const Call& call, char letter, Value buffer, Path& path);
  void start_requests(const Call& call, Value requests, bool several, Path& path);
  void complete_requests(const Call& call, Value requests, bool several, bool ends, Path& path);
  void abandon_requests(const Call& call, Value requests, Path& path);
  void copy_requests(Value address, Path& path);
  void hold(const Call& call, Value requests, Id member, Value buffer, Path& path);
  std::vector<std::pair<Slot, bool>> request_slots(const Call& call, Value requests, bool several,
                                                   Path& path);
  void loosen(Access::Kind use, Value buffers, Uses& uses);
  void touch(const Call& call, const Uses& uses, Path& path);

  // apio_calls.cpp
  bool call_apio(const Call& call, Path& path);
  void add_field(const Call& call, Field field, Path& path);
  void add_guarded_field(const Statement& directive, Value field);
  void add_list_layout(const Call& call, Path& path);
  void add_box(const State& state, Value address, Value layout);
  void belie_ghosts(Value written, Location location, Path& path);

  const Program& program_;
  bool points_;
  Places places_;
  Memory memory_;
  Trace trace_;
  Mode now_;
  Waiting waiting_;
  Ids stack_;    // The functions that are running.
  Ids entered_;  // Those entered, in order.
  std::vector<std::pair<Id, Values>> recursions_;
  std::size_t fuel_;
  Id sealed_ = 0;  // Nodes before this may be on several paths, and take no more work.
  Id floor_ = 0;   // Accesses before this are not the running call's.
  double spent_ = 0;
  std::size_t landmarks_ = 0;  // How many steps, directives and MPI calls were met.
  std::size_t steps_ = 0;      // How many of those were steps.
  std::size_t one_offs_ = 0;   // How many things were met that no Summary can hold.
  std::set<Id> outer_loops_;
  std::set<Id> time_loops_;
  std::map<Id, bool> holds_step_;
  std::map<std::pair<Id, int>, Id> frames_;
  std::map<Id, int> expansions_;
  Ids expanded_;  // Additions to that and to Trace::hot, for a loop to take back.
  Ids heated_;
  std::map<std::pair<Id, Values>, Summary> summaries_;
  std::map<std::tuple<Id, Id, Id, std::uint32_t>, Id> context_ids_;
  std::map<std::tuple<Id, Id, Id>, Id> instance_ids_;
  std::map<std::tuple<Id, Id, Id>, Id> arm_ids_;
  std::map<std::pair<Id, Id>, Id> loop_ids_;
  std::map<Id, Access> started_;  // By the slot that holds a pending write's memory.
  std::set<Id> request_roots_;
  bool streams_throw_ = false;  // Some stream has been told to throw exceptions.
  Uses loose_;                  // By requests that were copied.
  Uses addressed_;  // By datatypes that hold addresses, and by requests that were freed.
  std::map<std::tuple<Id, std::uint64_t, const Statement*>, Id> site_ids_;
  std::map<std::tuple<Value, Value, std::string>, Id> field_ids_;
  // For a list layout, and for an array that has one: how many entries are known not to be ghosts.
  std::map<Id, std::int64_t> entries_;
};

// Changes to the setting last as long as this does.
class Interpreter::Within {
 public:
  explicit Within(Interpreter& interpreter) : now_(interpreter.now_), before_(now_) {}
  Within(const Within&) = delete;
  Within& operator=(const Within&) = delete;
  ~Within() { now_ = before_; }

 private:
  Mode& now_;
  Mode before_;
};

// For estimates of cost: how many cells a walk instances.
constexpr double long_loop_trips = 10000;

}  // namespace apio::cc
