#include "stream/cadence.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace apio::runtime {
namespace {

// From here on, every double is a whole number.
constexpr double all_whole = 0x1p52;
// If equal steps from time 0 would each be over this many intervals, time did not start at 0.
constexpr double longest_first_step = 8;

}  // namespace

void Cadence::start_after(double time) {
  before_ = time;
  position_.reset();
  last_multiple_.reset();
}

// Ten additions of 0.1 fall just short of 1, and are meant to reach it. But far from 0, the
// rounding that a sum might have is many steps, so only a small part of one step is forgiven.
double Cadence::in_intervals(double time, double step_length) const {
  const double position = time / interval_;
  const double size = std::abs(position);
  const double slack = std::min(1e-9 * std::max(1.0, size), 0.01 * step_length / interval_) +
                       4 * std::numeric_limits<double>::epsilon() * size;
  return std::abs(position - std::round(position)) <= slack ? std::round(position) : position;
}

std::optional<double> Cadence::multiple_reached(std::int64_t step, double time) const {
  // With no step before it, a run is taken to have come from time 0 in equal steps.
  const double mean_step = step != 0 ? time / static_cast<double>(step) : 0;
  const bool from_zero = step != 0 && std::abs(mean_step) <= longest_first_step * interval_;
  const double before = before_.value_or(from_zero ? time - mean_step : time);
  if (std::abs(time / interval_) >= all_whole) {
    return before_ && before == time ? std::nullopt : std::optional(time);
  }
  const bool unknown = !before_ && before == time;
  const double length = unknown ? 1e-4 * interval_ : std::abs(time - before);
  const double now = in_intervals(time, length);
  if (unknown) return now == std::round(now) ? std::optional(now) : std::nullopt;
  const double then = position_.value_or(in_intervals(before, length));
  const double multiple = now > then ? std::floor(now) : std::ceil(now);
  const bool passed = now > then ? multiple > then : multiple < then;
  return passed && multiple != last_multiple_ ? std::optional(multiple) : std::nullopt;
}

bool Cadence::due(std::int64_t step, double time) const {
  if (interval_ == 0) return every_ != 0 && step % every_ == 0;
  return multiple_reached(step, time).has_value();
}

void Cadence::ended(std::int64_t step, double time) {
  if (interval_ == 0) return;
  if (const auto multiple = multiple_reached(step, time)) last_multiple_ = multiple;
  position_ = before_ ? std::optional(in_intervals(time, std::abs(time - *before_))) : std::nullopt;
  before_ = time;
}

}  // namespace apio::runtime
