// What a release costs the solver: in total, and for the trace, stall by stall.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>

namespace apio::pipeline {

using Clock = std::chrono::steady_clock;

struct ReleaseCost {
  Clock::duration waited{};
  Clock::duration copying{};
  std::uint64_t spilled = 0;
};

// An interval of copying, or of waiting if nothing was spilled.
struct Stall {
  Clock::time_point start;
  Clock::duration length;
  std::uint64_t spilled;
};

// May be empty. It runs under the queue's lock, and must not throw.
using StallObserver = std::function<void(const Stall&)>;

// Adds up one release. Consecutive stalls of one kind reach the observer as one.
class StallMeter {
 public:
  explicit StallMeter(const StallObserver& observer) : observer_(observer) {}

  // For an interval that ends now.
  void add(Clock::time_point start, std::uint64_t spilled) {
    const Clock::duration length = Clock::now() - start;
    (spilled > 0 ? cost_.copying : cost_.waited) += length;
    cost_.spilled += spilled;
    if (last_ && (last_->spilled > 0) != (spilled > 0)) tell();
    if (!last_) last_ = {start, {}, 0};
    last_->length += length;
    last_->spilled += spilled;
  }

  ReleaseCost finish() {
    tell();
    return cost_;
  }

 private:
  void tell() {
    if (last_ && observer_) observer_(*last_);
    last_.reset();
  }

  const StallObserver& observer_;
  ReleaseCost cost_;
  std::optional<Stall> last_;
};

}  // namespace apio::pipeline
