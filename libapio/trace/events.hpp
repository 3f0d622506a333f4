// What trace=on records. No MPI.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "base/error.hpp"
#include "pipeline/stalls.hpp"

namespace apio::trace {

using pipeline::Clock;

constexpr std::size_t most_events_per_rank = 100'000;
constexpr std::size_t most_events = 4'000'000;  // Of all ranks.

enum class Kind : std::uint8_t {
  step,
  abandoned_step,
  spill,
  wait,
  commit_wait,
  flush,
  write,
  sync,
  commit,
  committed,
  lost,
  full,
};

// Ranks send these to each other as bytes.
struct Event {
  Kind kind = Kind::step;
  std::int64_t step = -1;  // If it belongs to none.
  Clock::time_point start;
  Clock::time_point end;
  std::uint64_t array = 0;  // The fields, then the ids of lists.
  std::uint64_t bytes = 0;
};

// Keeps the first events, and then one that says that it is full. Thread-safe.
class Log {
 public:
  explicit Log(std::size_t most) : most_(most) {}

  // Never throws, and takes no other lock.
  void add(const Event& event) {
    const std::lock_guard lock(mutex_);
    if (full_) return;
    if (events_.size() == most_ || base::attempt([&] { events_.push_back(event); })) {
      full_ = Clock::now();
    }
  }

  // For an event that ends now.
  void add(Kind kind, std::int64_t step, Clock::time_point start) {
    add({kind, step, start, Clock::now()});
  }

  void mark(Kind kind, std::int64_t step) {
    const Clock::time_point now = Clock::now();
    add({kind, step, now, now});
  }

  std::vector<Event> take() {
    const std::lock_guard lock(mutex_);
    std::vector<Event> all;
    all.reserve(events_.size() + 1);
    all.assign(events_.begin(), events_.end());
    if (full_) all.push_back({Kind::full, -1, *full_, *full_});
    events_ = {};
    return all;
  }

 private:
  const std::size_t most_;
  std::mutex mutex_;  // Guards the rest.
  std::deque<Event> events_;
  std::optional<Clock::time_point> full_;
};

}  // namespace apio::trace
