// Calls of functions whose bodies are not followed.
#include <algorithm>

#include "analysis/interpreter.hpp"
#include "analysis/known_calls.hpp"
#include "text/files.hpp"

namespace apio::cc {

using Kind = Access::Kind;
using Certainty = Access::Certainty;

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
    if (effects && function.kind == Function::Kind::library)
      return call_known(call, *effects, path);
    if (function.name == "realloc" && call.arguments.size() == 2) {
      // The new array stands for the old, which has its pointers.
      access(path, Kind::release, call.arguments[0], call.statement.spot, call.function);
      if (places_[places_.sole(call.arguments[0])].is_memory()) {
        return give_result(call, places_.only(places_.sole(call.arguments[0])), path);
      }
      if (places_.members(call.arguments[0]).back() <= Places::null) {
        return call_known(call, "- n", path);
      }
      return give_result(call, call.arguments[0], path);
    }
  }
  call_unseen(call, path, function.kind == Function::Kind::unseen);
}

void Interpreter::call_unseen(const Call& call, Path& path, bool reaches_globals) {
  ++one_offs_;
  const bool object = call.statement.detail == object_result;
  const Id origin =
      places_.root(Place::Kind::heap, -std::int64_t{site_of(call.statement)}, !now_.in_loop);
  if (!now_.vouched) {
    if (reaches_globals) {
      trace_.calls_unseen = true;
      memory_.escape_globals(path.state);
    }
    for (const Value argument : call.arguments) memory_.escape(path.state, argument);
    if (object) memory_.escape(path.state, call.result);
    memory_.clobber(path.state);
  }
  note(path, Kind::unseen, call.statement.spot, call.function);
  if (starts_with(program_.functions[call.function].name, "MPI_")) ++landmarks_;
  // The user's routine is taken to be a walk over the cells.
  spend(path, reaches_globals && !now_.walking ? 10 * cells_in_a_walk : 10);
  if (is_one_of(program_.functions[call.function].name,
                "pthread_create thrd_create thread jthread async MPI_Win_create MPI_Win_attach")) {
    // From here on, it may be written at any time.
    Ids shared;
    for (const Value argument : call.arguments) {
      for (const Id place : memory_.reach(path.state, argument)) {
        const bool code = places_[place].kind == Place::Kind::function;
        const Ids more =
            code ? memory_.reach(path.state, memory_.globals_of(places_[place].key)) : Ids{place};
        shared.insert(shared.end(), more.begin(), more.end());
      }
    }
    const Id cell = places_.step(origin, Place::Kind::member, threaded_member);
    memory_.add(path.state, cell, places_.value(std::move(shared)));
    started_[cell] = {Kind::pending, Certainty::possible, 0, memory_.epoch(),
                      now_.context,  call.function,       0, call.statement.spot};
  }
  if (!object) give_result(call, places_.only(memory_.foreign(origin)), path);
  if (now_.attempting && !now_.vouched) jump(raise_label, {path});
}

// A few activations of the function have shown what it calls. A deeper one may write and repoint
// whatever it can reach.
void Interpreter::call_recursive(const Call& call, Path& path) {
  ++one_offs_;
  Ids start = places_.members(memory_.globals_of(call.function));
  for (const Value argument : call.arguments) {
    start.insert(start.end(), places_.members(argument).begin(), places_.members(argument).end());
  }
  const Value reached = places_.value(memory_.reach(path.state, places_.value(std::move(start))));
  access(path, Kind::write, reached, call.statement.spot, call.function, Certainty::possible);
  if (program_.moves_pointers(call.function)) {
    memory_.escape(path.state, reached);
    if (call.statement.detail == object_result) memory_.escape(path.state, call.result);
    memory_.clobber(path.state);
    give_result(call, places_.only(Places::anywhere), path);
  }
}

// The object keeps what it is given among its contents, and hands out pointers to those.
void Interpreter::call_standard(const Call& call, Path& path) {
  const Function& function = program_.functions[call.function];
  const Spot spot = call.statement.spot;
  Ids given;
  Ids inside;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Value argument = call.arguments[i];
    const Kind kind = call.statement.arguments[i].writable ? Kind::write : Kind::read;
    access(path, kind, argument, spot, call.function,
           i == 0 && function.method ? Certainty::possible : Certainty::sure);
    for (const Id place : places_.members(argument)) {
      if (places_[place].kind == Place::Kind::text) given.push_back(place);
      if (!places_[place].is_memory() && place != Places::anywhere) continue;
      if (i == 0 || function.kind != Function::Kind::standard_io) {
        inside.push_back(places_.step(place, Place::Kind::contents));
      }
      if (function.kind == Function::Kind::standard_io) continue;
      if (call.statement.arguments[i].by_value) given.push_back(place);
      if (memory_.escaped_at(place) <= memory_.epoch() && function.keeps_pointers) {
        given.push_back(Places::anywhere);
      }
      for (const Id held : places_.members(memory_.held(path.state, place))) {
        const bool is_contents = places_[held].kind == Place::Kind::contents;
        if (is_contents) inside.push_back(held);
        if (is_contents || function.keeps_pointers) {
          // An iterator leads to its container, and a container may own what it points to.
          if (is_contents || function.owns) {
            access(path, kind, places_.only(held), spot, call.function, Certainty::possible);
          }
          given.push_back(held);
        } else if (places_[held].kind == Place::Kind::text) {
          given.push_back(held);
        }
      }
    }
  }
  if (function.kind == Function::Kind::standard_io) {
    note(path, Kind::ordered, spot, call.function);
    // A stream returns itself.
    if (call.statement.detail == reference_result && !call.arguments.empty()) {
      return give_result(call, call.arguments.front(), path);
    }
    return give_result(call, call.statement.detail == object_result ? 0 : places_.value(inside),
                       path);
  }
  if (function.method && !call.arguments.empty() && call.statement.arguments[0].writable) {
    for (const Id place : places_.members(call.arguments[0])) {
      if (!places_[place].is_memory()) continue;
      memory_.add(path.state, places_.step(place, Place::Kind::contents), places_.value(given));
    }
  }
  if (call.statement.detail != reference_result)
    inside.insert(inside.end(), given.begin(), given.end());
  const bool copies = call.statement.detail == object_result && function.returns_string;
  if (copies) {
    inside.erase(std::remove_if(inside.begin(), inside.end(),
                                [&](Id place) { return places_[place].kind != Place::Kind::text; }),
                 inside.end());
  }
  give_result(call, places_.value(std::move(inside)), path);
}

void Interpreter::complete_requests(const Call& call, Value requests, bool all, bool ends,
                                    Path& path) {
  for (const Id given : places_.members(requests)) {
    if (!places_[given].is_memory()) continue;
    const Id request = all ? places_.offset(given, Places::unknown) : given;
    // A wait for an unknown one of several is taken to be in a loop over them all.
    const bool clears = ends && (all || places_[request].single || now_.in_loop);
    for (const Id member : {receiving_member, sending_member, ghost_member}) {
      const Id cell = places_.step(request, Place::Kind::member, member);
      const Kind kind = member == receiving_member ? Kind::write
                        : member == sending_member ? Kind::read
                                                   : Kind::ghost_write;
      const State before = path.state;
      for (const Cell& open : before.of(places_[cell].root)) {
        if (places_[open.place].key != member || !places_.may_overlap(open.place, cell)) continue;
        access(path, kind, open.value, call.statement.spot, call.function, Certainty::likely);
        if (clears) memory_.erase(path.state, open.place);
      }
    }
  }
}

void Interpreter::call_known(const Call& call, std::string_view effects, Path& path) {
  const std::string_view letters = effects.substr(0, effects.find(' '));
  const std::string_view whole = effects.substr(letters.size());
  const auto has = [&](char letter) { return whole.find(letter) != std::string_view::npos; };
  const Spot spot = call.statement.spot;
  const auto fresh = [&] {
    ++one_offs_;
    return places_.only(places_.first(memory_.allocate(path.state, site_of(call.statement))));
  };
  const auto hold = [&](Value requests, Id member, Value buffer) {
    const Ids& ghosts = places_.members(now_.ghosts);
    if (member == receiving_member &&
        std::binary_search(ghosts.begin(), ghosts.end(), places_.array_of(places_.sole(buffer)))) {
      member = ghost_member;
    }
    for (const Id request : places_.members(requests)) {
      if (!places_[request].is_memory()) continue;
      const Id cell = places_.step(request, Place::Kind::member, member);
      memory_.add(path.state, cell, buffer);
      if (member != receiving_member) continue;
      started_[cell] = {Kind::pending, Certainty::likely, 0, memory_.epoch(),
                        now_.context,  call.function,     0, spot};
    }
    access(path, Kind::write, requests, spot, call.function);
  };
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Value argument = call.arguments[i];
    const char letter = letters[std::min(i, letters.size() - 1)];
    if (std::string_view("rR").find(letter) != std::string_view::npos) {
      access(path, Kind::read, argument, spot, call.function);
    } else if (std::string_view("wWacsqQt").find(letter) != std::string_view::npos) {
      access(path, Kind::write, argument, spot, call.function);
    }
    if (letter == 'f') release(path, argument, spot);
    if (letter == 'a') memory_.store(path.state, argument, fresh());
    if (letter == 'R') hold(call.arguments.back(), sending_member, argument);
    if (letter == 'W') hold(call.arguments.back(), receiving_member, argument);
    if (letter == 'P') hold(call.arguments.back(), persistent_member, argument);
    if (letter == 'c' && i + 1 < call.arguments.size()) {
      const auto any = [&](Id place) { return places_.offset(place, Places::unknown); };
      if (call.statement.arguments[i].holds_pointers) {
        memory_.copy(path.state, each(argument, any), each(call.arguments[i + 1], any), added_copy);
      }
    }
    if (letter == 's') {
      for (const Id request : places_.members(argument)) {
        const Id cell = places_.step(i == 0 ? request : places_.offset(request, Places::unknown),
                                     Place::Kind::member, persistent_member);
        for (const Id buffer : places_.members(memory_.load(path.state, cell))) {
          access(path, Kind::write, places_.only(buffer), spot, call.function, Certainty::likely);
          hold(places_.only(places_[cell].parent), receiving_member, places_.only(buffer));
        }
      }
    }
    if (letter == 'q' || letter == 'Q' || letter == 't') {
      ++one_offs_;
      complete_requests(call, argument, i > 0, letter != 't', path);
    }
  }
  if (has('o') || has('m')) note(path, Kind::ordered, spot, call.function);
  if (has('m')) ++landmarks_;
  const bool walks = letters.front() == 'c' || program_.functions[call.function].name == "memset";
  if (!now_.walking && (walks || has('m'))) spend(path, cells_in_a_walk / 4);
  if (has('e')) event(path, Node::Kind::close, 0, spot);
  if (has('n')) give_result(call, fresh(), path);
  if (has('0') && !call.arguments.empty()) give_result(call, call.arguments.front(), path);
  if (has('x')) {
    const Id own = places_.root(Place::Kind::heap, -std::int64_t{site_of(call.statement)}, false);
    give_result(call, places_.only(places_.first(own)), path);
  }
}

}  // namespace apio::cc
