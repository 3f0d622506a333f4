// A model of libapio. Turns its calls and the directives into the fields and events of the trace.
#pragma once

#include "interpret/boxes.hpp"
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
  // These note what is known of the layout that such a call makes. A box is told just before.
  void add_list_layout(const Call& call, Path& path);
  void expect_box(op::Box box) { next_box_ = box; }
  void add_box_layout(const Call& call, Path& path);
  const Boxes& boxes() const { return boxes_; }
  // Under a ghosts directive, still records a write that is known to be inside a field's box.
  void check_ghost_write(Value written, Location location, Path& path);

  // These two record nothing.
  Event event_at(const State& state, Node::Kind kind, Value operand);
  Value address_of(const State& state, const Field& field);

 private:
  void add_field(const Call& call, Field field, Path& path);
  Id new_layout(const Call& call, Path& path);

  Requests& requests_;
  Locate locate_;
  std::map<std::tuple<Value, Value, std::string>, Id> field_ids_;
  Values controls_;  // Their addresses.
  Boxes boxes_{memory_};
  op::Box next_box_;
};

}  // namespace apio::cc
