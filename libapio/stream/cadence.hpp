// Which steps are written.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "stream/options.hpp"

namespace apio::stream {

class Cadence {
 public:
  explicit Cadence(const Options& options) : every_(options.every), interval_(options.every_time) {}

  bool due(std::int64_t step, double time) const {
    if (interval_ == 0) return every_ != 0 && step % every_ == 0;
    const double multiple = multiple_reached(time);
    if (reached_) return multiple > *reached_;
    // With no step before it, a run is taken to start at time 0.
    return multiple > 0 || time / interval_ - multiple <= slack(time);
  }

  // Only a step that ended counts, so a retried step decides afresh.
  void ended(double time) {
    if (interval_ != 0) reached_ = std::max(reached_.value_or(-HUGE_VAL), multiple_reached(time));
  }

 private:
  // Ten additions of 0.1 fall just short of 1, and are meant to reach it.
  double slack(double time) const { return 1e-9 * std::max(1.0, std::abs(time / interval_)); }
  double multiple_reached(double time) const { return std::floor(time / interval_ + slack(time)); }

  std::int64_t every_;
  double interval_;
  std::optional<double> reached_;
};

}  // namespace apio::stream
