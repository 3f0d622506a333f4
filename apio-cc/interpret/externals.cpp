// Calls of functions whose bodies are not followed.
#include <algorithm>

#include "base/strings.hpp"
#include "interpret/interpreter.hpp"
#include "ir/known_calls.hpp"

namespace apio::cc {

using Kind = Access::Kind;
using Certainty = Access::Certainty;

namespace {

// In a format, %n writes through an argument, and %m uses errno.
bool prints_with_side_effect(const Program& program, const Places& places, const Function& function,
                             const std::vector<Value>& arguments) {
  if (function.name.find("printf") == std::string::npos) return false;
  for (const Value argument : arguments) {
    for (const Id place : places.members(argument)) {
      if (places[place].kind != Place::Kind::text) continue;
      const std::string& text = program.names[places[place].key];
      for (std::size_t at = text.find('%'); at < text.size(); at = text.find('%', at + 1)) {
        at = text.find_first_not_of("0123456789$#-+'.* hljztL", at + 1);
        if (at == std::string::npos) break;
        if (text[at] == 'n' || text[at] == 'm') return true;
      }
    }
  }
  return false;
}

}  // namespace

void Interpreter::give_result(const Call& call, Value value, Path& path) {
  if (call.statement.detail == object_result) {
    for (const Id object : places_.members(call.result)) {
      memory_.add(path.state, places_.step(object, Place::Kind::contents), value);
    }
  } else if (call.result != 0) {
    memory_.store(path.state, call.result, value);
  }
}

void Interpreter::call_external(const Call& call, Path& path) {
  const Function& function = program_.functions[call.function];
  if (function.kind == Function::Kind::standard || function.kind == Function::Kind::standard_io) {
    return call_standard(call, path);
  }
  if (!function.method) {
    if (call_apio(call, path)) return;
    const auto effects = effects_of(function.name);
    if (effects && function.global_name && function.kind == Function::Kind::library &&
        !prints_with_side_effect(program_, places_, function, call.arguments)) {
      return call_known(call, *effects, path);
    }
    if (function.global_name && function.name == "realloc" && call.arguments.size() == 2) {
      // The new array stands for the old, which has its pointers.
      access(path, Kind::release, call.arguments[0], call.statement.location, call.function);
      if (places_[places_.sole(call.arguments[0])].is_memory()) {
        return give_result(call, places_.only(places_.sole(call.arguments[0])), path);
      }
      if (places_.members(call.arguments[0]).back() <= Places::null) {
        return call_known(call, "- n", path);
      }
      return give_result(call, call.arguments[0], path);
    }
  }
  call_unseen(call, path, function.kind == Function::Kind::unseen || function.openfoam_cost);
}

void Interpreter::call_unseen(const Call& call, Path& path, bool reaches_globals) {
  ++one_offs_;
  const bool object = call.statement.detail == object_result;
  const Id origin =
      places_.root(Place::Kind::heap, -std::int64_t{site_of(call.statement)}, !now_.in_loop);
  if (!now_.effects_declared) {
    if (reaches_globals) {
      trace_.calls_unseen = true;
      memory_.escape_globals(path.state);
    }
    for (const Value argument : call.arguments) memory_.escape(path.state, argument);
    if (object) memory_.escape(path.state, call.result);
    memory_.clobber(path.state);
  }
  note(path, Kind::unseen, call.statement.location, call.function);
  for (std::size_t i = 0; i < call.arguments.size() && !now_.effects_declared; ++i) {
    if (!call.statement.arguments[i].by_value) continue;
    add_overrun(call, Kind::write, overrun_of(call.arguments[i], std::nullopt, Certainty::possible),
                path);
  }
  if (starts_with(program_.functions[call.function].name, "MPI_")) ++landmarks_;
  // The user's routine is taken to be a walk over the cells.
  const double walks = program_.functions[call.function].openfoam_cost.value_or(10);
  spend(path, reaches_globals && !now_.in_long_loop && walks > 0 ? walks * long_loop_trips : 10);
  if (is_one_of(program_.functions[call.function].name,
                "pthread_create thrd_create thread jthread async MPI_Win_create MPI_Win_attach")) {
    // From here on, it may be written at any time.
    Ids shared;
    for (const Value argument : call.arguments) {
      for (const Id place : memory_.reach(path.state, argument)) {
        const bool code = places_[place].kind == Place::Kind::function;
        const Ids more =
            code ? memory_.reach(path.state, memory_.globals_of(places_[place].key)) : Ids{place};
        append(shared, more);
      }
    }
    const Id slot = places_.step(origin, Place::Kind::member, threaded_member);
    memory_.add(path.state, slot, places_.value(std::move(shared)));
    started_[slot] = {Kind::pending, Certainty::possible, 0, memory_.epoch(),
                      now_.context,  call.function,       0, call.statement.location};
  }
  if (!object) give_result(call, places_.only(memory_.foreign(origin)), path);
  if (now_.in_try && !now_.effects_declared) jump(throw_label, {path});
}

// A few activations of the function have shown what it calls. A deeper one may write and repoint
// whatever it can reach.
void Interpreter::call_recursive(const Call& call, Path& path) {
  ++one_offs_;
  Ids start = places_.members(memory_.globals_of(call.function));
  for (const Value argument : call.arguments) {
    append(start, places_.members(argument));
  }
  const Value reached = places_.value(memory_.reach(path.state, places_.value(std::move(start))));
  access(path, Kind::write, reached, call.statement.location, call.function, Certainty::possible);
  if (program_.moves_pointers(call.function)) {
    memory_.escape(path.state, reached);
    if (call.statement.detail == object_result) memory_.escape(path.state, call.result);
    memory_.clobber(path.state);
    give_result(call, places_.only(Places::anywhere), path);
  }
}

// From the next argument to the argument `to`.
void Interpreter::copy_bytes(const Call& call, std::size_t to, Path& path) {
  const Overrun target = overrun_of(call, to, path.state);
  const Overrun source = overrun_of(call, to + 1, path.state);
  const auto any = [&](Id place) { return places_.element(place); };
  const Value into = each(call.arguments[to], any);
  const Value from = each(call.arguments[to + 1], any);
  bool holds_pointers = call.statement.arguments[to].holds_pointers;
  // They may be packed into an array of bytes.
  for (const Id object : places_.members(from)) {
    holds_pointers = holds_pointers || (call.statement.arguments[to + 1].holds_pointers &&
                                        memory_.held(path.state, object) != 0);
  }
  if (holds_pointers) memory_.copy(path.state, into, from, weak_copy);
  const auto counts = [&](const Overrun& side) {
    return side.known || (holds_pointers && side.certainty != Certainty::unchecked);
  };
  if (!counts(target) && !counts(source)) return;
  // Which member lands on which is not followed.
  Value pointers = 0;
  for (const Id object : places_.members(counts(source) ? source.whole_object : from)) {
    if (places_[object].is_memory()) {
      pointers = places_.unite(pointers, memory_.held(path.state, object));
    }
  }
  for (const Id object : places_.members(counts(target) ? target.whole_object : into)) {
    memory_.add(path.state, places_.step(object, Place::Kind::contents), pointers);
  }
}

// known_calls.hpp explains the letter.
void Interpreter::use_argument(const Call& call, std::size_t index, char letter, Path& path) {
  if (letter == '-') return;
  const auto is = [&](std::string_view any) { return any.find(letter) != std::string_view::npos; };
  const Value argument = call.arguments[index];
  const Location location = call.statement.location;
  const Overrun overrun = overrun_of(call, index, path.state);
  const Value whole = overrun.certainty == Certainty::unchecked
                          ? argument
                          : places_.unite(argument, overrun.whole_object);
  if (is("rRwzWacsqQtTx")) {
    const Kind kind = is("rR") ? Kind::read : Kind::write;
    access(path, kind, argument, location, call.function);
    add_overrun(call, kind, overrun, path);
  }
  if (is("wzW") && (call.statement.arguments[index].holds_pointers || overrun.known)) {
    const Value library_memory =
        places_.only(places_.first(places_.root(Place::Kind::heap, 0, false)));
    for (const Id object : places_.members(whole)) {
      if (!places_[object].is_memory()) continue;
      memory_.overwrite(path.state, places_.array_of(object), is("z") ? 0 : library_memory);
    }
  }
  if (is("f")) {
    add_overrun(call, Kind::release, overrun, path);
    release(path, argument, location);
  }
  if (is("a")) memory_.store(path.state, argument, allocate(call.statement, path));
  if (is("c") && index + 1 < call.arguments.size()) copy_bytes(call, index, path);
  // The table's last letter also falls on the request itself.
  if (is("RWSP") && argument != call.arguments.back()) begin_request(call, letter, whole, path);
  if (is("s")) start_requests(call, argument, index > 0, path);
  if (is("qQtT")) complete_requests(call, argument, is("QT"), is("qQ"), path);
  if (is("x")) abandon_requests(call, argument, path);
  if (is("@")) loosen(Kind::write, whole, addressed_);
}

Value Interpreter::allocate(const Statement& site, Path& path) {
  ++one_offs_;
  return places_.only(places_.first(memory_.allocate(path.state, site_of(site))));
}

void Interpreter::call_known(const Call& call, std::string_view effects, Path& path) {
  const std::string_view letters = effects.substr(0, effects.find(' '));
  const std::string_view whole = effects.substr(letters.size());
  const auto has = [&](char letter) { return whole.find(letter) != std::string_view::npos; };
  const Location location = call.statement.location;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    use_argument(call, i, letters[std::min(i, letters.size() - 1)], path);
  }
  note(path, has('E') ? Kind::uses_errno : Kind::sets_errno, location, call.function);
  // A segment directive promises that its communication may move.
  if (has('o') || (has('m') && !now_.effects_declared))
    note(path, Kind::ordered, location, call.function);
  if (has('b')) note(path, Kind::barrier, location, call.function);
  if (has('m')) ++landmarks_;
  if (has('m') || has('d')) touch(call, addressed_, path);
  const bool walks = letters.front() == 'c' || letters.front() == 'z';
  if (!now_.in_long_loop && (walks || has('m'))) spend(path, long_loop_trips / 4);
  if (has('e')) event(path, Node::Kind::close, 0, location);
  if (has('n')) {
    give_result(call, allocate(call.statement, path), path);
  } else if (has('0') && !call.arguments.empty()) {
    const auto further = [&](Id place) { return places_.offset(place, std::nullopt, 1); };
    const Value found = has('+') ? each(call.arguments.front(), further) : call.arguments.front();
    give_result(call, places_.unite(found, has('?') ? places_.only(Places::null) : 0), path);
  } else if (call.statement.detail == pointer_result) {
    const Id own = places_.root(Place::Kind::heap, -std::int64_t{site_of(call.statement)}, false);
    give_result(call, places_.only(places_.first(own)), path);
  }
}

}  // namespace apio::cc
