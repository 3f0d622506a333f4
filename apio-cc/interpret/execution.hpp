// The entry to this folder: abstract interpretation of a whole Program, on sets of addresses.
//
// Its parts, each of which uses only those below it:
//
//   interpreter        statements and loops
//   calls, summaries   functions with a body
//   externals          functions without one, through apio_model, standard_library and requests
//   control_flow       merges and jumps
//   recorder           appends to the trace
//   evaluator          terms
//   memory, state      what points where, and what has escaped
//   places             names for parts of memory
#pragma once

#include "interpret/trace.hpp"

namespace apio::cc {

class Interpreter;
class Recorder;

class Execution {
 public:
  // Runs from main, if it is seen, and from whatever else leads to a directive or a step in an own
  // unit. Throws TooComplex.
  Execution(const Program& program, Settings settings);
  ~Execution();

  const Program& program() const { return memory_.program(); }
  const Settings& settings() const;
  const Trace& trace() const { return trace_; }
  Places& places() { return places_; }
  Memory& memory() { return memory_; }

  // These ask about a saved state, and leave the trace as it is.
  Value result_of(const State& state, Id function, Value argument);
  Value address_of(const State& state, const Field& field);
  Event event_at(const State& state, Node::Kind kind, Value operand);
  std::vector<Access> pending_writes(const State& state);

 private:
  void run_root(Id id, const State& start);

  Places places_;
  Memory memory_;
  Trace trace_;
  std::unique_ptr<Recorder> recorder_;
  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace apio::cc
