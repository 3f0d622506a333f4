// The solver's wall-clock time inside AP-IO, by stream and by kind of call. Each moment goes to one
// kind of one stream, so the times add up.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "pipeline/stalls.hpp"

namespace apio::runtime {

using pipeline::Clock;

enum class CallKind : std::uint8_t { open, layouts, meshes, restore, steps, marks, flush, close };
// The keys in report.json, in the same order.
inline constexpr std::array call_kind_names{"open",  "layouts", "meshes", "restore",
                                            "steps", "marks",   "flush",  "close"};

// One stream's totals. Any thread may add time and count calls.
class CallTimes {
 public:
  // `opened` is when apio_open was entered.
  explicit CallTimes(Clock::time_point opened);

  void count(CallKind kind);
  void add(CallKind kind, Clock::duration time);
  void count_step() { ++steps_; }

  Clock::time_point opened() const { return opened_; }
  std::int64_t steps() const { return steps_; }
  std::int64_t calls(CallKind kind) const { return of(kind).calls; }
  Clock::duration time(CallKind kind) const { return Clock::duration(of(kind).ticks); }
  Clock::duration total() const;
  // The time in calls on this process's other streams since this one was opened.
  Clock::duration in_other_streams() const;

  // For layouts and meshes: how many gaps between steps had such a call, counting the one before
  // the first step.
  std::int64_t changes(CallKind kind) const { return of(kind).changes; }
  // Layouts if they have changed since the last step began, and otherwise meshes.
  CallKind cause_of_plan() const;

 private:
  struct Tally {
    std::atomic<Clock::rep> ticks{0};
    std::atomic<std::int64_t> calls{0};
    std::int64_t changes = 0;
    std::int64_t last_change = -1;  // The number of steps before it.
  };
  Tally& of(CallKind kind) { return tallies_[static_cast<std::size_t>(kind)]; }
  const Tally& of(CallKind kind) const { return tallies_[static_cast<std::size_t>(kind)]; }

  std::array<Tally, call_kind_names.size()> tallies_;
  Clock::time_point opened_;
  Clock::rep process_ticks_at_open_;
  std::int64_t steps_ = 0;
};

// Times one API call on a stream, on the calling thread.
class CallTimer {
 public:
  CallTimer(CallTimes& times, CallKind kind, Clock::time_point start = Clock::now());
  ~CallTimer();
  CallTimer(const CallTimer&) = delete;
  CallTimer& operator=(const CallTimer&) = delete;

  // Adds the running call's time so far, for a report that is made inside that call.
  static void update();

  // While it lives, a step call's time goes to `cause`, whose calls left this work to the step.
  // Inside another Deferred it does nothing, so a stored mesh's own plan counts as the mesh's.
  class Deferred {
   public:
    explicit Deferred(CallKind cause);
    ~Deferred();
    Deferred(const Deferred&) = delete;
    Deferred& operator=(const Deferred&) = delete;

   private:
    CallTimer* timer_;
  };

 private:
  void switch_to(CallKind kind);

  CallTimes& times_;
  CallKind kind_;
  Clock::time_point since_;
};

// Shares the time of an FU or LU among the streams that it works for. It is made under the mutex of
// Marks, so that threads which wait for each other do not count the same moment twice.
class MarkTimer {
 public:
  // Gives `times` the time since the last charge, unless a CallTimer is counting it already.
  void charge(CallTimes& times);

 private:
  Clock::time_point since_ = Clock::now();
};

}  // namespace apio::runtime
