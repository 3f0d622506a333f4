// A cache of calls. Entering every call anew is exact but slow, so a call in an inner loop, or of a
// function that has often been entered, replays what an earlier call with the same inputs did.
// Only a call that changed no pointer but its result is kept.
#pragma once

#include "interpret/control_flow.hpp"

namespace apio::cc {

class Summaries : RecorderClient {
 public:
  // How things stood before a call was entered.
  struct Start {
    std::optional<State> state;  // Only if the call may be kept.
    Recorder::Counts counts;
    std::size_t version, queries, entered;
    Id accesses;
  };

  Summaries(Recorder& recorder, ControlFlow& flow) : RecorderClient(recorder), flow_(flow) {}

  // Returns true if a summary has stood in for the call. Otherwise the caller must enter the
  // callee, between start() and finish().
  bool replay(const Call& call, Path& path);
  Start start(const Call& call, const State& state);
  void note_entry(Id function) { entered_.push_back(function); }
  // `callee` is the call's mode, and `stack` has the functions that are still running.
  void finish(const Start& start, const Call& call, const Mode& callee, const Paths& returned,
              const Paths& thrown, const Ids& stack);

  // The calls in an iteration that a loop takes back do not count as entered often.
  std::size_t checkpoint() const { return counted_.size(); }
  void roll_back(std::size_t to) {
    for (; counted_.size() > to; counted_.pop_back()) --entries_[counted_.back()];
  }

 private:
  using Key = std::pair<Id, Values>;
  struct Summary {
    std::vector<Memory::Query> queries;  // What it depends on, with `version`.
    std::size_t version = 0;
    std::vector<Access> accesses;
    Ids entered;
    Value result = 0;
    Id context = 0;
    double cost = 0;
    bool has_sync_point = false;
    bool throws = false;
  };

  bool applies(const Call& call);
  Key key_of(const Call& call) const;
  Id rebased(Id context, Id from, Id to);

  ControlFlow& flow_;
  std::map<Key, Summary> summaries_;
  Ids entered_;                // The user's functions that the running calls have entered.
  std::map<Id, int> entries_;  // How often each function was called outside inner loops.
  Ids counted_;                // Those calls, in order.
};

}  // namespace apio::cc
