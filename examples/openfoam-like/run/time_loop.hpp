// Steps a run's streams together, and says when the run ends.
#pragma once

#include <apio/apio.hpp>

#include <optional>

#include "run/run.hpp"

namespace fv {

// All of it is collective. Like an apio::Loop, it is made after the fields.
class TimeLoop {
 public:
  explicit TimeLoop(Run& run);

  // Begins the next step, unless the last is done or a signal or an order has asked for a stop.
  bool begin_step();
  void end_step(std::optional<int> pressure_iterations = std::nullopt);
  // Between steps. Restores the fields, but not their ghosts, if `apio steer rewind` asks for that.
  bool rewind_if_asked();

  // Waits until every snapshot is committed.
  void finish();

  // The time that this step arrives at.
  double time() const { return now_.time; }

 private:
  Run& run_;
  apio::Moment now_;
  apio::Loop full_;
  std::optional<apio::Loop> pictures_;
};

}  // namespace fv
