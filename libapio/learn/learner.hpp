// Finds out, in a stream's first steps, between which sites each field changes. It hashes the
// fields as the solver passes the sites. No MPI. sites.hpp calls pass() and note_hot().
#pragma once

#include <deque>
#include <thread>

#include "learn/field_watch.hpp"
#include "learn/record.hpp"

namespace apio::learn {

class Learner {
 public:
  // Records so many steps after the first, which only shows how long the stretches take.
  Learner(const std::deque<runtime::Field>& fields, std::int64_t steps);
  ~Learner();
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;

  void begin_step();
  // Before the stream takes its snapshot, and after.
  void end_step();
  void resume();
  // Forgets the step under way. The fields are left alone until the next begins.
  void pause();

  const Record& record() const { return record_; }

  // These need the mutex of sites.hpp. The first returns whether it wants to hear of the site again
  // in this step.
  bool pass(std::uint32_t site, FieldWatch::Moment kind, std::size_t learners);
  // Returns false if this stream steps so seldom that it is not worth following.
  bool keeps_up_with_another_step();

 private:
  using Clock = runtime::Clock;
  using Moment = FieldWatch::Moment;

  struct SiteCounts {
    std::uint32_t passes = 0;       // In this step.
    std::vector<double> stretches;  // How long each pass's stretch took last time.
  };

  double elapsed() const;
  bool is_worth_a_look(const Pass& pass, std::size_t learners) const;
  void choose_shortest_stretch();
  void look(Moment moment);
  void start_step();
  void keep_step();

  const std::deque<runtime::Field>& fields_;
  std::int64_t steps_left_;
  Record record_;
  std::vector<FieldWatch> watches_;
  std::vector<SiteCounts> counts_;

  bool following_ = false;  // It hears of the sites.
  bool hashing_ = false;    // The step under way will be recorded.
  bool in_step_ = false;
  std::thread::id solver_;
  Step step_;
  std::size_t looked_at_ = 0;  // The index of the last pass with a look.
  int other_steps_ = 0;
  Clock::time_point started_;
  double spent_ = 0;  // In this step's looks.
  double look_seconds_ = 0;
  double shortest_stretch_ = 0;  // That gets a look on each side.
  double step_seconds_ = 0;      // Of the shortest step.
  std::size_t passes_in_step_ = 0;
};

}  // namespace apio::learn
