#include "interpret/execution.hpp"

#include "interpret/interpreter.hpp"

namespace apio::cc {

// The functions of own units that have not run, and lead to a directive or a step. Those without a
// caller come first.
static Ids unreached_roots(const Program& program, const Trace& trace) {
  std::map<Id, Ids> callers;
  Ids roots;
  for (Id id = 1; id < program.functions.size(); ++id) {
    const Function& function = program.functions[id];
    if (!program.units[function.unit].own || trace.entered.count(id) != 0) continue;
    for (const Id callee : function.functions) callers[callee].push_back(id);
    if (function.has_directive) roots.push_back(id);
  }
  const auto step = program.function_symbols.find("apio_begin_step");
  if (step != program.function_symbols.end() && program.main() == 0) roots.push_back(step->second);
  std::set<Id> seen(roots.begin(), roots.end());
  for (std::size_t i = 0; i < roots.size(); ++i) {
    for (const Id caller : callers[roots[i]]) {
      if (seen.insert(caller).second) roots.push_back(caller);
    }
  }
  std::stable_partition(roots.begin(), roots.end(), [&](Id id) { return callers[id].empty(); });
  return roots;
}

Execution::Execution(const Program& program, Settings settings)
    : places_(program),
      memory_(program, places_),
      recorder_(std::make_unique<Recorder>(memory_, trace_, settings)),
      interpreter_(std::make_unique<Interpreter>(*recorder_)) {
  Paths start{Path{}};
  for (Id unit = 1; unit < program.units.size(); ++unit) {
    const SavedMode saved(recorder_->mode());
    const Id initializer = program.units[unit].initializer;
    interpreter_->calls().run_body(initializer, interpreter_->calls().frame_of(initializer), start);
  }
  State state = start.empty() ? State() : start.front().state;
  for (std::size_t i = 1; i < start.size(); ++i) state = memory_.join(state, start[i].state);
  if (program.main() != 0) run_root(program.main(), state);

  // With all of the program in sight, what main does not reach never runs.
  if (program.main() == 0 || trace_.calls_unseen || !memory_.escaped_functions().empty()) {
    for (const Id id : unreached_roots(program, trace_)) {
      const Function& function = program.functions[id];
      if (trace_.entered.count(id) == 0 && function.body != 0 && !function.system)
        run_root(id, state);
    }
  }
  for (Id node = 1; node < trace_.nodes.size(); ++node) {
    for (const Id before : trace_.nodes[node].before) trace_.nodes[before].after.push_back(node);
  }
}

Execution::~Execution() = default;

const Settings& Execution::settings() const {
  return recorder_->settings();
}

// Any root but main is called by unseen code: with any arguments, and perhaps again.
void Execution::run_root(Id id, const State& start) {
  const SavedMode saved(recorder_->mode());
  const Function& function = program().functions[id];
  const Id frame = interpreter_->calls().frame_of(id);
  Paths paths{{start, {}}};
  State& state = paths.front().state;
  memory_.blame({Memory::Cause::entry, function.location, recorder_->context_of(0, id, {}), id});
  if (id != program().main()) {
    trace_.calls_unseen = true;
    memory_.escape_globals(state);
    memory_.clobber(state);
  }
  for (Id i = 0; i <= function.tracked.size(); ++i) {
    memory_.store(state, places_.only(frame + i), places_.only(memory_.foreign(frame + i)));
  }
  trace_.roots.insert(id);
  recorder_->mode().context = recorder_->context_of(0, id, {});
  recorder_->add_node(paths.front(), Node::Kind::work);
  interpreter_->calls().run_body(id, frame, paths);
  if (id == program().main()) return;
  for (Path& path : paths)
    interpreter_->apio().add_event(path, Node::Kind::leave, 0, function.location);
}

Value Execution::result_of(const State& state, Id function, Value argument) {
  return interpreter_->calls().result_of(state, function, argument);
}

Value Execution::address_of(const State& state, const Field& field) {
  return interpreter_->apio().address_of(state, field);
}

Event Execution::event_at(const State& state, Node::Kind kind, Value operand) {
  return interpreter_->apio().event_at(state, kind, operand);
}

std::vector<Access> Execution::pending_writes(const State& state) {
  return interpreter_->requests().pending(state);
}

}  // namespace apio::cc
