// Which steps are written.
#pragma once

#include <cstdint>
#include <optional>

#include "options/options.hpp"

namespace apio::runtime {

// With every_time, a step is written if time has reached or passed a multiple since the step
// before, in either direction. The multiple that was reached last does not count again.
class Cadence {
 public:
  explicit Cadence(const Options& options) : every_(options.every), interval_(options.every_time) {}

  // Gives the time of the step before the first, where that is known.
  void start_after(double time);
  bool needs_start() const { return interval_ != 0 && !before_; }

  void set_every(std::int64_t steps) {
    every_ = steps;
    interval_ = 0;
  }
  std::int64_t every() const { return interval_ == 0 ? every_ : 0; }
  double interval() const { return interval_; }

  bool due(std::int64_t step, double time) const;
  // Only a step that ended counts, so a retried step decides afresh.
  void ended(std::int64_t step, double time);

 private:
  double in_intervals(double time, double step_length) const;
  std::optional<double> multiple_reached(std::int64_t step, double time) const;

  std::int64_t every_;
  double interval_;
  std::optional<double> before_;    // The time of the step before.
  std::optional<double> position_;  // That time in units of every_time, as it was rounded then.
  std::optional<double> last_multiple_;
};

}  // namespace apio::runtime
