// The call stack. Each call of a function with a body is entered anew, so a routine that is given
// two different arrays is seen to write each at its own call.
#pragma once

#include "interpret/externals.hpp"
#include "interpret/summaries.hpp"

namespace apio::cc {

class Calls : RecorderClient {
 public:
  using Execute = std::function<void(Id statement, Paths&)>;

  Calls(Recorder& recorder, ControlFlow& flow, Externals& externals, Summaries& summaries,
        Execute execute)
      : RecorderClient(recorder),
        flow_(flow),
        externals_(externals),
        summaries_(summaries),
        execute_(std::move(execute)) {}

  // Runs an op::Call on each path, for each function that it may call.
  void execute(const Statement& statement, Paths& paths);
  // Runs a function whose parameters are already in its frame. Leaves the paths that return.
  void run_body(Id id, Id frame, Paths& paths);
  // The pointer that a function returns for one argument, with 0 for any more. Records nothing.
  Value result_of(const State& state, Id function, Value argument);
  // The place of local 0. Recursive activations are numbered from 0, and have a frame each.
  Id frame_of(Id function, int activation = 0);

 private:
  void enter(const Call& call, Paths& paths);
  void recur(Call call, Paths& paths);
  int activations(Id function) const {
    return static_cast<int>(std::count(stack_.begin(), stack_.end(), function));
  }

  ControlFlow& flow_;
  Externals& externals_;
  Summaries& summaries_;
  Execute execute_;
  Ids stack_;                                      // The functions that are running.
  std::vector<std::pair<Id, Values>> recursions_;  // The recursive ones, with their arguments.
  std::map<std::pair<Id, int>, Id> frames_;
};

}  // namespace apio::cc
