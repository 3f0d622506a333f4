// Models the C++ library's strings, streams and node-based containers. Such an object keeps all
// that it is given in one summary slot, its contents, and hands out pointers to that.
#pragma once

#include "interpret/control_flow.hpp"
#include "interpret/requests.hpp"

namespace apio::cc {

class StandardLibrary : RecorderClient {
 public:
  StandardLibrary(Recorder& recorder, ControlFlow& flow, Requests& requests)
      : RecorderClient(recorder), flow_(flow), requests_(requests) {}

  // Records the call's effects, and returns what its result may point to.
  Value call(const Call& call, Path& path) {
    const Function& function = program_.functions[call.callee];
    Ids given;   // What the object may keep.
    Ids inside;  // What the result may point to.
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      const Value argument = call.arguments[i];
      const Access::Kind kind = call.op.arguments[i].writable ? Access::write : Access::read;
      requests_.note_copy(argument, path);
      recorder_.access(path, kind, argument, call,
                       i == 0 && function.method ? Certainty::possible : Certainty::sure);
      if (!function.keeps_pointers)
        recorder_.record_overrun(call, kind, recorder_.overrun_of(call, i, path.state), path);
      for (const Id place : places_.members(argument)) {
        if (places_[place].kind == Place::text) given.push_back(place);
        if (!places_.is_address(place)) continue;
        if (i == 0 || function.kind != Function::Kind::standard_io) {
          inside.push_back(places_.step(place, Place::contents));
        }
        if (function.kind == Function::Kind::standard_io) continue;
        if (call.op.arguments[i].by_value) given.push_back(place);
        if (memory_.has_escaped(place) && function.keeps_pointers)
          given.push_back(Places::anywhere);
        const Id range = call.op.arguments[i].by_value ? places_.array_of(place) : place;
        for (const Id held : places_.members(memory_.held(path.state, range))) {
          const bool is_contents = places_[held].kind == Place::contents;
          if (is_contents) inside.push_back(held);
          if (is_contents || function.keeps_pointers) {
            // An iterator leads to its container, and a container may own what it points to.
            if (is_contents || function.owns) {
              recorder_.access(path, kind, places_.only(held), call, Certainty::possible);
            }
            given.push_back(held);
            // A braced list, or an iterator of an array, leads to the elements that are copied in.
            if (!function.keeps_pointers || !places_[held].is_element()) continue;
            append(given, places_.members(memory_.held(path.state, places_.array_of(held))));
          } else if (places_[held].kind == Place::text) {
            given.push_back(held);
          }
        }
      }
    }
    add_hidden_effects(call, path);
    if (function.takes_elements) share_elements(call, path);
    if (function.kind == Function::Kind::standard_io) {
      recorder_.note(path, Access::ordered, call);
      // A stream returns itself.
      if (call.op.returns == reference_result && !call.arguments.empty())
        return call.arguments.front();
      return call.op.returns == object_result ? 0 : places_.value(inside);
    }
    if (function.method && !call.arguments.empty() && call.op.arguments[0].writable) {
      for (const Id place : places_.members(call.arguments[0])) {
        if (!places_[place].is_memory()) continue;
        memory_.add(path.state, places_.step(place, Place::contents), places_.value(given));
      }
    }
    if (call.op.returns != reference_result || function.is_view) append(inside, given);
    if (call.op.returns == object_result && function.returns_string) {
      erase_if(inside, [&](Id place) { return places_[place].kind != Place::text; });
    }
    return places_.value(std::move(inside));
  }

 private:
  // What a function of the standard library may do besides using its arguments.
  void add_hidden_effects(const Call& call, Path& path) {
    const Function& function = program_.functions[call.callee];
    const bool is_io = function.kind == Function::Kind::standard_io;
    // A stream calls the buffer that it is given, and a buffer fills the array that it is given.
    const bool adopts = is_io && (function.name == function.owner ||
                                  is_one_of(function.name, "rdbuf init pubsetbuf setg setp"));
    bool calls_back = function.has_hidden_effects;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      const Actual& actual = call.op.arguments[i];
      const bool is_self = i == 0 && function.method;
      if (adopts && actual.by_value && actual.writable)
        memory_.escape(path.state, call.arguments[i]);
      // A container does not look through the pointers that it keeps. An iterator or a view does.
      if (is_self && function.keeps_pointers && !function.is_view) continue;
      for (const Id place : memory_.reach(path.state, call.arguments[i])) {
        if (places_[place].kind != Place::function) {
          recorder_.record(path, recorder_.make(Access::read, Certainty::unchecked, place, call));
        } else if (!program_.functions[places_[place].key].system) {
          calls_back = true;
        }
      }
    }
    recorder_.note(path, calls_back ? Access::barrier : Access::sets_errno, call);
    if (is_io && function.name == "exceptions" && !std::exchange(streams_throw_, true))
      memory_.bump_version();
    if (function.throws || (is_io && streams_throw_)) flow_.may_throw(path);
  }

  // After a move, swap or splice, pointers to the elements stay valid. So each container's contents
  // now include the other's.
  void share_elements(const Call& call, Path& path) {
    Value elements = 0;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      if (!call.op.arguments[i].writable) continue;
      const auto contents = [&](Id container) { return places_.step(container, Place::contents); };
      elements = places_.unite(elements, places_.map(call.arguments[i], contents));
    }
    for (const Id slot : places_.members(elements)) {
      if (places_[slot].is_memory()) memory_.add(path.state, slot, elements);
    }
  }

  ControlFlow& flow_;
  Requests& requests_;
  bool streams_throw_ = false;  // Some stream has been told to throw exceptions.
};

}  // namespace apio::cc
