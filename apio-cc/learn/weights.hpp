// Rough facts about statements, from their own module alone.
#pragma once

#include "ir/program.hpp"

namespace apio::cc {

class Weights {
 public:
  explicit Weights(const Program& program) : program_(program) {}

  // Whether it has a loop, or a call that may have one. `caller` is its function.
  bool is_heavy(Id id, const Function& caller);
  // Whether it may change or free an array. In a scope's cleanup, a local that dies counts.
  bool may_write(Id id, bool is_cleanup);

 private:
  bool is_heavy(const op::Call& call, const Function& caller);
  bool may_write(const op::Call& call);
  bool may_be_in_array(Id address) const;

  const Program& program_;
  std::map<Id, bool> heavy_;    // By statement.
  std::map<Id, bool> writing_;  // By the body of a function.
};

}  // namespace apio::cc
