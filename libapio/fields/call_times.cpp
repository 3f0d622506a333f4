#include "fields/call_times.hpp"

#include <utility>

namespace apio::runtime {
namespace {

std::atomic<Clock::rep> process_ticks{0};  // Of all streams.
thread_local CallTimer* running = nullptr;

}  // namespace

CallTimes::CallTimes(Clock::time_point opened)
    : opened_(opened), process_ticks_at_open_(process_ticks) {}

void CallTimes::count(CallKind kind) {
  Tally& tally = of(kind);
  ++tally.calls;
  if (kind != CallKind::layouts && kind != CallKind::meshes) return;
  if (std::exchange(tally.last_change, steps_) != steps_) ++tally.changes;
}

void CallTimes::add(CallKind kind, Clock::duration time) {
  process_ticks += time.count();
  of(kind).ticks += time.count();
}

Clock::duration CallTimes::total() const {
  Clock::rep ticks = 0;
  for (const Tally& tally : tallies_) ticks += tally.ticks;
  return Clock::duration(ticks);
}

Clock::duration CallTimes::in_other_streams() const {
  const Clock::duration own = total();  // First, so that another thread's FU cannot make it larger.
  return Clock::duration(process_ticks - process_ticks_at_open_) - own;
}

CallKind CallTimes::cause_of_plan() const {
  return of(CallKind::layouts).last_change == steps_ || calls(CallKind::meshes) == 0
             ? CallKind::layouts
             : CallKind::meshes;
}

CallTimer::CallTimer(CallTimes& times, CallKind kind, Clock::time_point start)
    : times_(times), kind_(kind), since_(start) {
  times.count(kind);
  running = this;
}

CallTimer::~CallTimer() {
  switch_to(kind_);
  running = nullptr;
}

void CallTimer::update() {
  if (running != nullptr) running->switch_to(running->kind_);
}

void CallTimer::switch_to(CallKind kind) {
  const Clock::time_point now = Clock::now();
  times_.add(std::exchange(kind_, kind), now - std::exchange(since_, now));
}

CallTimer::Deferred::Deferred(CallKind cause)
    : timer_(running != nullptr && running->kind_ == CallKind::steps ? running : nullptr) {
  if (timer_ != nullptr) timer_->switch_to(cause);
}

CallTimer::Deferred::~Deferred() {
  if (timer_ != nullptr) timer_->switch_to(CallKind::steps);
}

void MarkTimer::charge(CallTimes& times) {
  if (running != nullptr) return;
  const Clock::time_point now = Clock::now();
  times.count(CallKind::marks);
  times.add(CallKind::marks, now - std::exchange(since_, now));
}

}  // namespace apio::runtime
