// Calls of the C++ library's strings, streams and containers, whose bodies are not followed.
#include <algorithm>

#include "base/strings.hpp"
#include "interpret/interpreter.hpp"

namespace apio::cc {

using Kind = Access::Kind;
using Certainty = Access::Certainty;

// What a function of the standard library may do besides using its arguments.
void Interpreter::add_hidden_effects(const Call& call, Path& path) {
  const Function& function = program_.functions[call.function];
  const Location location = call.statement.location;
  const bool is_io = function.kind == Function::Kind::standard_io;
  // A stream calls the buffer that it is given, and a buffer fills the array that it is given.
  const bool adopts = is_io && (function.name == function.owner ||
                                is_one_of(function.name, "rdbuf init pubsetbuf setg setp"));
  bool calls_back = function.has_hidden_effects;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Actual& actual = call.statement.arguments[i];
    const bool is_self = i == 0 && function.method;
    if (adopts && actual.by_value && actual.writable) memory_.escape(path.state, call.arguments[i]);
    // A container does not look through the pointers that it keeps. An iterator or a view does.
    if (is_self && function.keeps_pointers && !function.is_view) continue;
    for (const Id place : memory_.reach(path.state, call.arguments[i])) {
      if (places_[place].kind != Place::Kind::function) {
        record(path, {Kind::read, Certainty::unchecked, place, memory_.epoch(), now_.context,
                      call.function, 0, location});
      } else if (!program_.functions[places_[place].key].system) {
        calls_back = true;
      }
    }
  }
  note(path, calls_back ? Kind::barrier : Kind::sets_errno, location, call.function);
  if (is_io && function.name == "exceptions" && !std::exchange(streams_throw_, true))
    memory_.bump_version();
  if (now_.in_try && (function.throws || (is_io && streams_throw_))) jump(throw_label, {path});
}

// Pointers to the elements stay valid, so each container now leads to the other's.
void Interpreter::share_elements(const Call& call, Path& path) {
  Value elements = 0;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (!call.statement.arguments[i].writable) continue;
    elements = places_.unite(elements, each(call.arguments[i], [&](Id container) {
                               return places_.step(container, Place::Kind::contents);
                             }));
  }
  for (const Id slot : places_.members(elements)) {
    if (places_[slot].is_memory()) memory_.add(path.state, slot, elements);
  }
}

// The object keeps what it is given among its contents, and hands out pointers to those.
void Interpreter::call_standard(const Call& call, Path& path) {
  const Function& function = program_.functions[call.function];
  const Location location = call.statement.location;
  Ids given;
  Ids inside;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Value argument = call.arguments[i];
    const Kind kind = call.statement.arguments[i].writable ? Kind::write : Kind::read;
    copy_requests(argument, path);
    access(path, kind, argument, location, call.function,
           i == 0 && function.method ? Certainty::possible : Certainty::sure);
    if (!function.keeps_pointers) add_overrun(call, kind, overrun_of(call, i, path.state), path);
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
      const Id range = call.statement.arguments[i].by_value ? places_.array_of(place) : place;
      for (const Id held : places_.members(memory_.held(path.state, range))) {
        const bool is_contents = places_[held].kind == Place::Kind::contents;
        if (is_contents) inside.push_back(held);
        if (is_contents || function.keeps_pointers) {
          // An iterator leads to its container, and a container may own what it points to.
          if (is_contents || function.owns) {
            access(path, kind, places_.only(held), location, call.function, Certainty::possible);
          }
          given.push_back(held);
          // So does a braced list, or an iterator of an array, lead to what is copied.
          if (!function.keeps_pointers || !places_[held].is_element()) continue;
          const Ids& listed = places_.members(memory_.held(path.state, places_.array_of(held)));
          append(given, listed);
        } else if (places_[held].kind == Place::Kind::text) {
          given.push_back(held);
        }
      }
    }
  }
  add_hidden_effects(call, path);
  if (function.takes_elements) share_elements(call, path);
  if (function.kind == Function::Kind::standard_io) {
    note(path, Kind::ordered, location, call.function);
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
  if (call.statement.detail != reference_result || function.is_view) append(inside, given);
  const bool copies = call.statement.detail == object_result && function.returns_string;
  if (copies) {
    inside.erase(std::remove_if(inside.begin(), inside.end(),
                                [&](Id place) { return places_[place].kind != Place::Kind::text; }),
                 inside.end());
  }
  give_result(call, places_.value(std::move(inside)), path);
}

}  // namespace apio::cc
