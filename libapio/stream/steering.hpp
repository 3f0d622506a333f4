// Carries out the orders of `apio steer` and `apio watch`, in one step on all ranks.
#pragma once

#include <optional>

#include "mpi/polls.hpp"
#include "orders/inbox.hpp"
#include "parallel/restore.hpp"
#include "steer/window.hpp"
#include "stream/cadence.hpp"
#include "stream/output.hpp"

namespace apio::runtime {

// What the orders ask of the stream and its solver. The same on every rank.
struct Wishes {
  bool snapshot = false;
  bool stop = false;
  std::optional<std::int64_t> rewind;
};

// Which of the calls that tell of those the solver has ever made.
struct Heeds {
  bool stop = false;
  bool rewind = false;
};

// Whether the root has orders travels by a nonblocking broadcast from one step's beginning to the
// next. So with no order, no rank waits for another. Calls are collective unless they say
// otherwise.
class Steering {
 public:
  Steering(Team& team, Contents& contents, Output& output, Cadence& cadence);

  // Sets the controls and the cadence, and adds to `wishes`.
  void begin_step(const Moment& step, const Heeds& heeds, Wishes& wishes);
  // Local. Whether end_step() will read the fields.
  bool has_window() const { return window_.has_value(); }
  void end_step(const Moment& step);
  // Local. Takes no more orders.
  void close() { inbox_.reset(); }
  // Local. Only destruction may follow, and that will leave MPI alone.
  void abandon() { polls_.abandon(); }

 private:
  using Letter = orders::Inbox::Letter;

  std::string decide(const Moment& step, const Heeds& heeds, Wishes& wishes);
  bool must_wait(const orders::Order& order, const Moment& step) const;
  void check(const orders::Order& order, const Moment& step, const Heeds& heeds,
             const Wishes& wishes);
  void check_rewind(std::int64_t step);
  void apply(const orders::Order& order, Wishes& wishes);
  orders::Answer state_at(const Moment& step) const;

  Team& team_;
  Contents& contents_;
  Output& output_;
  Cadence& cadence_;
  mpi::Polls polls_;
  std::optional<Letter> window_;  // Off the root it has no id.

  // On the root.
  std::optional<orders::Inbox> inbox_;
  steer::WindowTaker taker_;
  Clock::time_point last_step_ = Clock::now();
  bool pauses_pruning_ = false;  // `keep` must not remove the step that a rewind goes to.
};

}  // namespace apio::runtime
