// Merges paths where they meet, and holds those that have jumped until their label is reached.
#pragma once

#include "base/interruption.hpp"
#include "interpret/recorder.hpp"

namespace apio::cc {

class ControlFlow {
 public:
  using Jumps = std::map<std::pair<Id, int>, Paths>;  // By label and depth of scope.

  explicit ControlFlow(Recorder& recorder) : recorder_(recorder) {}

  // Counts work, in statements. Throws TooComplex once the budget is spent.
  void charge(std::size_t statements) {
    charged_ += statements;
    throw_if_interrupted();
    if (charged_ >= most_statements || recorder_.memory().places().work() >= most_work_)
      throw TooComplex();
  }

  // The path that `state` should be joined with, or null if it should stay apart. Paths stay apart
  // if a join would confuse two arrays, as between the even and odd steps of a solver that swaps
  // its buffers.
  Path* partner(Paths& paths, const State& state) const {
    // Before the time loop, it is not yet known which arrays will be fields.
    const bool all_arrays = !recorder_.mode().in_time_loop;
    for (Path& path : paths) {
      if (!recorder_.memory().are_distinct(path.state, state, all_arrays)) return &path;
    }
    return paths.size() < most_paths ? nullptr : &paths.back();
  }

  void merge(Paths& paths, Paths more) {
    for (Path& path : more) {
      charge(paths.size() * comparison_cost);
      if (Path* like = partner(paths, path.state)) {
        like->state = recorder_.memory().join(like->state, path.state);
        append(like->tails, path.tails);
      } else {
        paths.push_back(std::move(path));
      }
    }
  }

  void jump(Id label, Paths paths) {
    recorder_.seal();
    if (!paths.empty()) merge(pending_[{label, recorder_.mode().depth}], std::move(paths));
  }

  // Lets a copy of the path throw, if there is a handler.
  void may_throw(const Path& path) {
    if (recorder_.mode().in_try) jump(throw_label, {path});
  }
  // Takes the paths that have jumped to the label.
  Paths land(Id label) {
    Paths paths;
    for (auto at = pending_.lower_bound({label, 0});
         at != pending_.end() && at->first.first == label; at = pending_.erase(at)) {
      merge(paths, std::move(at->second));
    }
    return paths;
  }

  Jumps& pending() { return pending_; }

 private:
  static constexpr std::size_t most_paths = 24;
  static constexpr std::size_t most_statements = 40'000'000;
  static constexpr std::size_t comparison_cost = 2;  // Of two paths, in statements.

  Recorder& recorder_;
  // In members of sets. It is about as much time as the program takes to compile, or two seconds.
  const std::size_t most_work_ =
      std::max<std::size_t>(800'000'000,
                            std::size_t{10'000} * recorder_.memory().program().statements.size()) *
      (recorder_.settings().is_patient ? 10 : 1);
  Jumps pending_;
  std::size_t charged_ = 0;
};

}  // namespace apio::cc
