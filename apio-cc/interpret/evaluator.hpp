// Evaluates the terms of one activation of a function. Changes no trace.
#pragma once

#include "interpret/memory.hpp"

namespace apio::cc {

class Evaluator {
 public:
  // `frame` is the place of the function's local 0.
  Evaluator(Memory& memory, Id frame) : memory_(memory), frame_(frame) {}

  Value evaluate(const State& state, Id id);
  // The bounds of an integer term, if they are known.
  std::optional<Range> range_of(const State& state, Id id);
  // Whether every member of the value is true, or every one false.
  std::optional<bool> truth(Value value) const;
  // Narrows the state to one side of a branch. Only tests of a pointer against null have an effect.
  void assume(State& state, Id condition, bool holds);

 private:
  Memory& memory_;
  const Program& program_ = memory_.program();
  Places& places_ = memory_.places();
  Id frame_;
};

}  // namespace apio::cc
