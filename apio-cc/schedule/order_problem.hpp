// What the searches for an order share: which orders are allowed, and which is better.
#pragma once

#include <cstdint>
#include <tuple>

#include "schedule/order.hpp"

namespace apio::cc::ordering {

// Less is better, member by member. Times are in ticks, so that rounding errors decide nothing.
struct Score {
  std::int64_t stall = 0;
  std::int64_t spans = 0;     // From FU to LU, weighted by write time: what the windows lack.
  std::int64_t distance = 0;  // The pairs of segments that have changed places.

  auto timing() const { return std::tie(stall, spans); }
  bool operator<(const Score& other) const {
    return std::tie(stall, spans, distance) < std::tie(other.stall, other.spans, other.distance);
  }
};

// A StepModel that has been validated, with its times in ticks.
struct Problem {
  explicit Problem(const StepModel& step);

  std::size_t size() const { return costs.size(); }
  Order original() const;

  // `lateness` is the most that a write ends after its field's FU, both counted from the start of
  // the written step. `spans` is the sum of write time * (LU - FU).
  Score score(double lateness, double spans, std::int64_t distance) const {
    const double stall = lateness > length ? lateness - length : 0;
    return {nearest(stall), nearest(spans * per_write_time_), distance};
  }
  Score score(const Order& order) const;
  // The score without its distance, which is the slow part to compute.
  Score timing(const Order& order) const;

  double tick = 1;  // In the unit of the StepModel.
  std::vector<double> costs;
  std::vector<double> write_times;
  std::vector<std::vector<std::size_t>> updates;   // For each segment, its fields, rising.
  std::vector<std::vector<std::size_t>> updaters;  // For each field, its segments, rising.
  double length = 0;                               // Of the step.
  double unchanged_writes = 0;                     // The time for fields that have no updater.

 private:
  static std::int64_t nearest(double ticks) {
    return (static_cast<std::int64_t>(2 * ticks) + 1) / 2;
  }

  double per_write_time_ = 0;
};

std::int64_t distance_from_original(const Order& order);

// Which segments must run before which, directly or through others.
class Precedence {
 public:
  // The step must have passed Problem's checks.
  explicit Precedence(const StepModel& step);

  bool holds(std::size_t earlier, std::size_t later) const {
    return (rows_[later * words_ + earlier / 64] >> (earlier % 64) & 1) != 0;
  }

 private:
  std::size_t words_;
  std::vector<std::uint64_t> rows_;
};

}  // namespace apio::cc::ordering
