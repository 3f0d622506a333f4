// Adds terms and statements to one function of a Program.
#pragma once

#include <functional>

#include "ir/program.hpp"

namespace apio::cc {

class Builder {
 public:
  using Action = std::function<void()>;

  Builder(Program& whole, Id function_id)
      : program(whole), id(function_id), function(whole.functions[id]) {}

  Id term(Term::Kind kind, Id left = 0, Id right = 0, std::int64_t value = 0) {
    return program.terms.add({kind, left, right, value});
  }
  Id number(std::int64_t value) { return term(Term::number, 0, 0, value); }
  Id anywhere() { return term(Term::anywhere); }
  Id negate(Id value) { return term(Term::negation, value); }
  Id load(Id slot) { return term(Term::load, slot); }
  Id any_element(Id pointer) { return term(Term::offset, pointer); }
  Id buffer_slot(Id object) { return term(Term::member, object, 0, buffer_member); }
  Id any_in_buffer(Id object) { return any_element(load(buffer_slot(object))); }
  Id local(Id index) { return term(Term::local, 0, 0, index); }
  // The address of a new local.
  Id temporary() { return local(function.locals++); }

  // Appends a statement, at `location`, to the innermost open block.
  void emit(Operation operation) { emit(add(std::move(operation))); }
  // Appends a statement that exists, unless it is 0.
  void emit(Id statement) {
    if (statement != 0) open_.push_back(statement);
  }
  // Makes a statement that is in no block yet.
  Id add(Operation operation);
  // Runs `action` in a new block, and returns the statements that it emits.
  Ids collect(const Action& action);
  // The same, as one statement, or 0 for none.
  Id block(const Action& action);

  Id new_label() { return next_label_++; }
  void store(Id slot, Id value);
  void havoc(const std::string& reason) { emit(op::Havoc{program.name(reason)}); }
  // Reads the objects, and all that they point to.
  void read_deeply(const Ids& addresses);
  // `condition` is in Program::conditions. The branch is located `at`, or else where it begins.
  void choose(
      Id test, const Action& then, const Action& otherwise = [] {}, Id condition = 0,
      std::optional<Location> at = std::nullopt);
  // A loop that runs `action` any number of times, or never.
  void maybe_often(const Action& action, bool parallel = false);

  Program& program;
  const Id id;
  Function& function;
  Location location;

 private:
  Ids open_;
  Id next_label_ = first_free_label;
};

}  // namespace apio::cc
