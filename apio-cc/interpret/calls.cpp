// Calls of functions whose bodies are seen, and the choice of where a run starts.
#include <algorithm>

#include "interpret/interpreter.hpp"

namespace apio::cc {
namespace {

// A function that is entered more often is replayed from a summary where it can be.
constexpr int most_expansions = 200;
constexpr int most_activations = 3;
constexpr std::size_t deepest_stack = 400;

}  // namespace

Id Interpreter::frame_of(Id function, int activation) {
  Id& frame = frames_[{function, activation}];
  if (frame == 0) {
    frame = places_.locals(program_.functions[function].locals);
    trace_.frames[frame] = function;
  }
  return frame;
}

void Interpreter::mark_hot(Id function) {
  if (trace_.hot.insert(function).second) heated_.push_back(function);
}

void Interpreter::execute_call(const Statement& statement, Paths& paths) {
  Paths done;
  for (Path& path : paths) {
    Call call{statement, 0, {}, statement.b != 0 ? evaluate(path.state, statement.b) : 0};
    for (const Actual& actual : statement.arguments) {
      call.arguments.push_back(evaluate(path.state, actual.term));
    }
    Ids callees;
    for (const Id place : places_.members(evaluate(path.state, statement.a))) {
      const bool known = places_[place].kind == Place::Kind::function;
      if (!places_.is_null(place)) callees.push_back(known ? places_[place].key : 0);
    }
    for (std::size_t i = 0; i < callees.size(); ++i) {
      const Function& callee = program_.functions[callees[i]];
      const Id other_definition = callee.other_definition;
      if (other_definition != 0 &&
          (!program_.units[callee.unit].own ||
           program_.units[program_.functions[other_definition].unit].own)) {
        callees.push_back(other_definition);
      }
    }
    if (callees.empty()) callees.push_back(0);
    const Within within(*this);
    now_.weight /= static_cast<double>(callees.size());
    for (std::size_t i = 0; i < callees.size(); ++i) {
      call.function = callees[i];
      if (callees.size() > 1) sealed_ = static_cast<Id>(trace_.nodes.size());
      Paths one;
      one.push_back(i + 1 == callees.size() ? std::exchange(path, {}) : path);
      if (program_.functions[call.function].body == 0) {
        call_external(call, one.front());
      } else if (std::count(stack_.begin(), stack_.end(), call.function) > 0) {
        recur(call, one);
      } else {
        enter(call, one);
      }
      merge(done, std::move(one));
    }
  }
  paths = std::move(done);
}

// Enters the function with any numbers, and any elements of the same arrays. Then a deeper call
// with the same arrays does nothing that this one does not.
void Interpreter::recur(Call call, Paths& paths) {
  const State& state = paths.front().state;
  Values key;
  for (Value& argument : call.arguments) {
    argument = each(argument, [&](Id place) {
      const bool counts = places_[place].kind == Place::Kind::number && place != Places::null;
      return counts ? Places::unknown : places_.element(place);
    });
    if (argument == places_.only(Places::null) && !call.statement.arguments[key.size()].by_value) {
      argument = places_.only(Places::unknown);
    }
    key.push_back(each(argument, [&](Id place) {
      const Place& root = places_[places_[place].root];
      const bool own = root.kind == Place::Kind::local && trace_.frames[root.key] == call.function;
      return own && memory_.held(state, places_.array_of(place)) == 0 ? Places::unknown : place;
    }));
  }
  ++one_offs_;
  const std::pair activation(call.function, key);
  const bool repeats = contains(recursions_, activation);
  if (repeats && !program_.moves_pointers(call.function) && !program_.has_directive(call.function))
    return;
  if (repeats || std::count(stack_.begin(), stack_.end(), call.function) == most_activations) {
    return call_recursive(call, paths.front());
  }
  recursions_.push_back(activation);
  enter(call, paths);
  recursions_.pop_back();
}

void Interpreter::run_body(Id id, Id frame, Paths& paths) {
  if (stack_.size() > deepest_stack) throw TooComplex();
  const Function& function = program_.functions[id];
  now_.frame = frame;
  now_.called_in_inner_loop = now_.in_inner_loop;
  if (!now_.silent) {
    trace_.entered.insert(id);
    if (now_.in_inner_loop) mark_hot(id);
    if (!function.system) entered_.push_back(id);
  }
  Waiting outer = std::exchange(waiting_, {});
  stack_.push_back(id);
  execute(function.body, paths);
  stack_.pop_back();
  merge(paths, land(return_label));
  Paths raised = land(throw_label);
  waiting_ = std::move(outer);
  for (Paths* leaving : {&paths, &raised}) {
    for (Path& path : *leaving) path.state.erase_roots(frame, frame + function.locals);
  }
  jump(throw_label, std::move(raised));
}

Id Interpreter::rebased(Id context, Id from, Id to) {
  if (context == from || context == 0) return to;
  const Context inner = trace_.contexts[context];
  return context_of(rebased(inner.parent, from, to), inner.function, inner.call);
}

bool Interpreter::replay(const Summary& summary, const Call& call, Path& path) {
  if (summary.version != memory_.version()) return false;
  for (const Memory::Query& query : summary.queries) {
    const Value now =
        query.whole ? memory_.held(path.state, query.place) : memory_.load(path.state, query.place);
    if (now != query.value) return false;
  }
  const Id context = context_of(now_.context, call.function, call.statement.location);
  for (Access access : summary.accesses) {
    access.context = rebased(access.context, summary.context, context);
    record(path, access);
  }
  spend(path, summary.cost);
  landmarks_ += summary.has_landmark ? 1 : 0;
  for (const Id function : summary.entered) mark_hot(function);
  append(entered_, summary.entered);
  if (summary.result != 0) memory_.store(path.state, call.result, summary.result);
  if (summary.raises && now_.in_try) jump(throw_label, {path});
  return true;
}

void Interpreter::enter(const Call& call, Paths& paths) {
  const Function& function = program_.functions[call.function];
  const Id result_kind = call.statement.detail;
  const bool gives_address = result_kind == pointer_result || result_kind == reference_result;
  Values key = call.arguments;
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (i >= function.tracked.size()) {
      if (!now_.effects_declared) memory_.escape(paths.front().state, key[i]);  // Read by va_arg.
    } else if (!function.tracked[i]) {
      key[i] = 0;
    }
  }
  key.push_back(gives_address ? 0 : call.result);
  key.push_back((now_.in_inner_loop ? 1 : 0) + (now_.in_long_loop ? 2 : 0) + (now_.in_try ? 4 : 0));

  if (!now_.silent && !now_.in_inner_loop) {
    ++expansions_[call.function];
    expanded_.push_back(call.function);
  }
  const bool summarises = !now_.silent && now_.ghosts == 0 && !now_.effects_declared &&
                          !now_.in_cleanup && now_.weight > 0 &&
                          (now_.in_inner_loop || expansions_[call.function] > most_expansions);
  if (summarises) {
    const auto known = summaries_.find({call.function, key});
    if (known != summaries_.end() && replay(known->second, call, paths.front())) return;
  }
  const State before = summarises ? paths.front().state : State();
  const auto [one_offs, landmarks, version] = std::tuple(one_offs_, landmarks_, memory_.version());
  const auto [queries, entered] = std::pair(memory_.queries().size(), entered_.size());
  const auto accesses = static_cast<Id>(trace_.accesses.size());
  const Id floor = std::exchange(floor_, summarises ? accesses : floor_);
  const double spent = spent_;

  const Id frame = frame_of(
      call.function, static_cast<int>(std::count(stack_.begin(), stack_.end(), call.function)));
  const Id context = context_of(now_.context, call.function, call.statement.location);
  trace_.contexts[context].indirect = program_.terms[call.statement.a].kind != Term::Kind::function;
  State& state = paths.front().state;
  if (call.result != 0) memory_.store(state, places_.only(frame), call.result);
  for (Id i = 0; i < function.tracked.size(); ++i) {
    if (!function.tracked[i]) continue;
    memory_.store(state, places_.only(frame + 1 + i),
                  i < call.arguments.size() ? call.arguments[i] : places_.only(Places::anywhere));
  }
  Waiting outer = std::exchange(waiting_, {});
  {
    const Within within(*this);
    now_.context = context;
    run_body(call.function, frame, paths);
  }
  floor_ = floor;
  Paths raised = land(throw_label);
  waiting_ = std::move(outer);
  const bool raises = !raised.empty();
  const bool raises_unchanged = !raises || (raised.size() == 1 && raised.front().state == before);
  jump(throw_label, std::move(raised));

  // What the callee asked of its own frame is of no use to a summary of the caller.
  const auto is_own = [&](Id place) {
    const Place& root = places_[places_[place].root];
    return root.kind == Place::Kind::local && root.key == frame;
  };
  auto& log = memory_.queries();
  const auto order = [](const auto& a) { return std::tie(a.place, a.whole, a.value); };
  auto end = std::remove_if(log.begin() + queries, log.end(),
                            [&](const auto& query) { return is_own(query.place); });
  std::sort(log.begin() + queries, end, [&](auto& a, auto& b) { return order(a) < order(b); });
  end = std::unique(log.begin() + queries, end,
                    [&](auto& a, auto& b) { return order(a) == order(b); });
  log.erase(end, log.end());
  std::sort(entered_.begin() + entered, entered_.end());
  entered_.erase(std::unique(entered_.begin() + entered, entered_.end()), entered_.end());

  if (!summarises || paths.size() != 1 || one_offs != one_offs_ || version != memory_.version() ||
      !raises_unchanged) {
    return;
  }
  Summary summary{{log.begin() + queries, log.end()},
                  {},
                  0,
                  context,
                  (spent_ - spent) / now_.weight,
                  version,
                  {entered_.begin() + entered, entered_.end()},
                  landmarks != landmarks_,
                  raises};
  State expected = before;
  if (gives_address) {
    summary.result = memory_.load(paths.front().state, places_.sole(call.result));
    log.pop_back();
    memory_.store(expected, call.result, summary.result);
  }
  if (!(expected == paths.front().state)) return;
  std::set<std::tuple<Id, Access::Kind, Access::Certainty, Value>> seen;
  for (Id i = accesses; i < trace_.accesses.size(); ++i) {
    const Access& access = trace_.accesses[i];
    const Place& root = places_[places_[access.place].root];
    const bool dead = root.kind == Place::Kind::local && !contains(stack_, trace_.frames[root.key]);
    if (!dead && seen.emplace(access.place, access.kind, access.certainty, access.ghosts).second) {
      summary.accesses.push_back(access);
    }
  }
  summaries_[{call.function, std::move(key)}] = std::move(summary);
}

Value Interpreter::result_of(const State& state, Id function, Value argument) {
  if (program_.functions[function].body == 0) return places_.only(Places::anywhere);
  const Within within(*this);
  now_.silent = true;
  now_.in_try = false;
  const Id slot = frame_of(0, 0);
  Statement statement;
  statement.detail = pointer_result;
  Values arguments(program_.functions[function].tracked.size(), places_.only(Places::null));
  if (!arguments.empty()) arguments.front() = argument;
  Paths paths{{state, {}}};
  const std::size_t queries = memory_.queries().size();
  enter({statement, function, arguments, places_.only(slot)}, paths);
  Value result = 0;
  for (const Path& path : paths) result = places_.unite(result, memory_.load(path.state, slot));
  if (stack_.empty()) memory_.queries().resize(queries);
  return result;
}

Value Interpreter::address_of(const State& state, const Field& field) {
  if (!field.moving) return field.data;
  Value address = 0;
  if (field.locate == 0) {
    for (const Id slot : places_.members(field.data)) {
      address = places_.unite(address, memory_.load_array(state, slot));
    }
  }
  for (const Id locate : places_.members(field.locate)) {
    const bool known = places_[locate].kind == Place::Kind::function;
    address = places_.unite(address, known ? result_of(state, places_[locate].key, field.data)
                                           : places_.only(Places::anywhere));
  }
  return address;
}

// Unseen code may call any function but main, with any arguments, and again.
void Interpreter::run_root(Id id, const State& start) {
  const Within within(*this);
  const Function& function = program_.functions[id];
  const Id frame = frame_of(id, 0);
  Paths paths{{start, {}}};
  State& state = paths.front().state;
  if (id != program_.main()) {
    trace_.calls_unseen = true;
    memory_.escape_globals(state);
    memory_.clobber(state);
  }
  for (Id i = 0; i <= function.tracked.size(); ++i) {
    memory_.store(state, places_.only(frame + i), places_.only(memory_.foreign(frame + i)));
  }
  trace_.roots.insert(id);
  now_.context = context_of(0, id, {});
  add_node(paths.front(), Node::Kind::work);
  run_body(id, frame, paths);
  if (id == program_.main()) return;
  for (Path& path : paths) event(path, Node::Kind::leave, 0, function.location);
}

Interpreter& Interpreter::run() {
  Paths start{Path{}};
  for (Id each = 1; each < program_.units.size(); ++each) {
    const Within within(*this);
    const Id initializer = program_.units[each].initializer;
    run_body(initializer, frame_of(initializer, 0), start);
  }
  if (start.empty()) start.emplace_back();
  State state;
  for (const Path& path : start)
    state = &path == &start.front() ? path.state : memory_.join(state, path.state);
  if (program_.main() != 0) run_root(program_.main(), state);

  // Functions of the own units that lead to a landmark and were not reached, callers first.
  std::map<Id, Ids> callers;
  Ids work;
  for (Id id = 1; id < program_.functions.size(); ++id) {
    const Function& function = program_.functions[id];
    if (!program_.units[function.unit].own || trace_.entered.count(id) != 0) continue;
    for (const Id callee : function.functions) callers[callee].push_back(id);
    if (function.has_directive) work.push_back(id);
  }
  const auto step = program_.function_symbols.find("apio_begin_step");
  if (step != program_.function_symbols.end() && program_.main() == 0) work.push_back(step->second);
  std::set<Id> leads(work.begin(), work.end());
  for (std::size_t i = 0; i < work.size(); ++i) {
    for (const Id caller : callers[work[i]]) {
      if (leads.insert(caller).second) work.push_back(caller);
    }
  }
  std::stable_partition(work.begin(), work.end(), [&](Id id) { return callers[id].empty(); });
  // With all of the program in sight, what main does not reach never runs.
  const bool closed =
      program_.main() != 0 && !trace_.calls_unseen && memory_.escaped_functions().empty();
  for (const Id id : work) {
    const Function& function = program_.functions[id];
    if (!closed && trace_.entered.count(id) == 0 && function.body != 0 && !function.system) {
      run_root(id, state);
    }
  }

  for (Id node = 1; node < trace_.nodes.size(); ++node) {
    for (const Id before : trace_.nodes[node].before) trace_.nodes[before].after.push_back(node);
  }
  return *this;
}

}  // namespace apio::cc
