// A model of libapio. Turns its calls and the directives into the fields and events of the trace.
#pragma once

#include "interpret/requests.hpp"

namespace apio::cc {

class ApioModel : RecorderClient {
 public:
  // Runs a function of the user's on one argument, and returns the pointer that it gives.
  using Locate = std::function<Value(const State&, Id function, Value argument)>;

  ApioModel(Recorder& recorder, Requests& requests, Locate locate)
      : RecorderClient(recorder), requests_(requests), locate_(std::move(locate)) {}

  // Returns false, with no effect, unless the callee acts on streams, fields or steps.
  bool call(const Call& call, Path& path);
  void mark(const op::Mark& mark, Value array, Location location, Path& path);
  void add_event(Path& path, Node::Kind kind, Value operand, Location location, Id spelling = 0);
  // Notes the length of the layout that this call of apio_list_layout makes.
  void add_list_layout(const Call& call, Path& path);
  // Under a ghosts directive, still records a write that is known to be inside a field's box.
  void check_ghost_write(Value written, Location location, Path& path);

  // These two record nothing.
  Event event_at(const State& state, Node::Kind kind, Value operand);
  Value address_of(const State& state, const Field& field);

 private:
  void add_field(const Call& call, Field field, Path& path);
  void add_box(const State& state, Value address, Value layout);

  Requests& requests_;
  Locate locate_;
  std::map<std::tuple<Value, Value, std::string>, Id> field_ids_;
  // For a list layout, and for an array that has one: how many entries are known not to be ghosts.
  std::map<Id, std::int64_t> entries_;
};

}  // namespace apio::cc
