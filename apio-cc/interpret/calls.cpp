#include "interpret/calls.hpp"

namespace apio::cc {

constexpr int most_activations = 3;
constexpr std::size_t deepest_stack = 400;

Id Calls::frame_of(Id function, int activation) {
  Id& frame = frames_[{function, activation}];
  if (frame == 0) {
    frame = places_.locals(program_.functions[function].locals);
    trace_.frames[frame] = function;
  }
  return frame;
}

void Calls::execute(const Statement& statement, Paths& paths) {
  const op::Call& op = *statement.as<op::Call>();
  Evaluator terms = recorder_.terms();
  for (Path& path : std::exchange(paths, {})) {
    Call call{{statement.location}, statement, op, {}};
    if (op.result != 0) call.result = terms.evaluate(path.state, op.result);
    for (const Actual& actual : op.arguments)
      call.arguments.push_back(terms.evaluate(path.state, actual.term));
    Ids callees;
    for (const Id place : places_.members(terms.evaluate(path.state, op.callee))) {
      const bool known = places_[place].kind == Place::function;
      if (!places_.is_null(place)) callees.push_back(known ? places_[place].key : 0);
    }
    for (std::size_t i = 0; i < callees.size(); ++i) {
      const Function& callee = program_.functions[callees[i]];
      const Id other = callee.other_definition;
      if (other != 0 && (!program_.units[callee.unit].own ||
                         program_.units[program_.functions[other].unit].own)) {
        callees.push_back(other);
      }
    }
    if (callees.empty()) callees.push_back(0);
    const SavedMode saved(mode_);
    mode_.weight /= static_cast<double>(callees.size());
    for (std::size_t i = 0; i < callees.size(); ++i) {
      call.callee = callees[i];
      if (callees.size() > 1) recorder_.seal();
      Paths one;
      one.push_back(i + 1 == callees.size() ? std::exchange(path, {}) : path);
      if (program_.functions[call.callee].body == 0) {
        externals_.call(call, one.front());
      } else if (activations(call.callee) > 0) {
        recur(call, one);
      } else {
        enter(call, one);
      }
      flow_.merge(paths, std::move(one));
    }
  }
}

// Widens the arguments of a recursive call to any number, and any element of the same arrays. A
// deeper call with the same arrays then does nothing that this one does not.
void Calls::recur(Call call, Paths& paths) {
  const State& state = paths.front().state;
  Values key;
  for (Value& argument : call.arguments) {
    argument = places_.map(argument, [&](Id place) {
      const bool counts = places_[place].kind == Place::number && place != Places::null;
      return counts ? Places::unknown : places_.element(place);
    });
    if (argument == places_.only(Places::null) && !call.op.arguments[key.size()].by_value) {
      argument = places_.only(Places::unknown);
    }
    key.push_back(places_.map(argument, [&](Id place) {
      const Place& root = places_.root_of(place);
      const bool own = root.kind == Place::local && trace_.frames[root.key] == call.callee;
      return own && memory_.held(state, places_.array_of(place)) == 0 ? Places::unknown : place;
    }));
  }
  recorder_.forbid_summary();
  const std::pair activation(call.callee, key);
  const bool repeats = contains(recursions_, activation);
  if (repeats && !program_.reaches(call.callee, &Function::stores_pointers) &&
      !program_.reaches(call.callee, &Function::has_directive))
    return;
  if (repeats || activations(call.callee) == most_activations) {
    return externals_.call_recursive(call, paths.front());
  }
  recursions_.push_back(activation);
  enter(call, paths);
  recursions_.pop_back();
}

void Calls::run_body(Id id, Id frame, Paths& paths) {
  if (stack_.size() > deepest_stack) throw TooComplex();
  const Function& function = program_.functions[id];
  mode_.frame = frame;
  mode_.called_in_inner_loop = mode_.in_inner_loop;
  if (!mode_.silent) {
    trace_.entered.insert(id);
    if (mode_.in_inner_loop) recorder_.mark_hot(id);
    if (!function.system) summaries_.note_entry(id);
  }
  ControlFlow::Jumps outer = std::exchange(flow_.pending(), {});
  stack_.push_back(id);
  execute_(function.body, paths);
  stack_.pop_back();
  flow_.merge(paths, flow_.land(return_label));
  Paths thrown = flow_.land(throw_label);
  flow_.pending() = std::move(outer);
  for (Paths* leaving : {&paths, &thrown}) {
    for (Path& path : *leaving) path.state.erase_roots(frame, frame + function.locals);
  }
  flow_.jump(throw_label, std::move(thrown));
}

void Calls::enter(const Call& call, Paths& paths) {
  const std::vector<bool>& tracked = program_.functions[call.callee].tracked;
  State& state = paths.front().state;
  for (std::size_t i = tracked.size(); i < call.arguments.size() && !mode_.effects_declared; ++i) {
    memory_.blame({Memory::Cause::statement, call.location, mode_.context});
    memory_.escape(state, call.arguments[i]);  // va_arg is not followed.
  }
  if (summaries_.replay(call, paths.front())) return;
  const Summaries::Start start = summaries_.start(call, state);

  Mode inside = mode_;
  inside.frame = frame_of(call.callee, activations(call.callee));
  inside.context = recorder_.context_of(mode_.context, call.callee, call.location);
  if (start.state) inside.first_access = start.accesses;
  trace_.contexts[inside.context].indirect = program_.terms[call.op.callee].kind != Term::function;
  if (call.result != 0) memory_.store(state, places_.only(inside.frame), call.result);
  for (Id i = 0; i < tracked.size(); ++i) {
    if (!tracked[i]) continue;
    memory_.store(state, places_.only(inside.frame + 1 + i),
                  i < call.arguments.size() ? call.arguments[i] : places_.only(Places::anywhere));
  }
  ControlFlow::Jumps outer = std::exchange(flow_.pending(), {});
  {
    const SavedMode saved(mode_);
    mode_ = inside;
    run_body(call.callee, inside.frame, paths);
  }
  const Paths thrown = flow_.land(throw_label);
  flow_.pending() = std::move(outer);
  flow_.jump(throw_label, thrown);
  summaries_.finish(start, call, inside, paths, thrown, stack_);
}

Value Calls::result_of(const State& state, Id function, Value argument) {
  if (program_.functions[function].body == 0) return places_.only(Places::anywhere);
  const SavedMode saved(mode_);
  mode_.silent = true;
  mode_.in_try = false;
  const Id slot = frame_of(0);
  const Statement statement{op::Call{0, {}, 0, pointer_result}, {}};
  Values arguments(program_.functions[function].tracked.size(), places_.only(Places::null));
  if (!arguments.empty()) arguments.front() = argument;
  Paths paths{{state, {}}};
  const std::size_t queries = memory_.queries().size();
  enter({{{}, function}, statement, *statement.as<op::Call>(), arguments, places_.only(slot)},
        paths);
  Value result = 0;
  for (const Path& path : paths) result = places_.unite(result, memory_.load(path.state, slot));
  if (stack_.empty()) memory_.queries().resize(queries);
  return result;
}

}  // namespace apio::cc
