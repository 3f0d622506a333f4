#include "trace/segments.hpp"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/process_wide.hpp"

namespace apio::trace {
namespace {

using Clock = std::chrono::steady_clock;

struct Total {
  Clock::duration time{};
  std::int64_t executions = 0;
};

struct Timers {
  std::mutex mutex;  // Guards the rest, and every Total.
  std::map<std::string, Total> by_name;
  std::unordered_map<const char*, Total*> by_address;
  int pauses = 0;
  Clock::time_point paused_at;
  Clock::duration paused_for{};

  // A clock that stands still during pauses.
  Clock::time_point now() const { return (pauses > 0 ? paused_at : Clock::now()) - paused_for; }
};

// Until the first segment, a pause costs one load.
std::atomic<bool> measuring{false};

Timers& timers() {
  return base::process_wide<Timers>();
}

}  // namespace

void switch_segment(const char* name) {
  thread_local Total* running = nullptr;
  thread_local Clock::time_point started;
  Timers& all = timers();
  const std::lock_guard<std::mutex> lock(all.mutex);
  const Clock::time_point now = all.now();
  if (Total* ended = std::exchange(running, nullptr)) {
    ended->time += now - started;
    ++ended->executions;
  }
  if (name == nullptr) return;
  measuring.store(true, std::memory_order_relaxed);
  Total*& total = all.by_address[name];
  if (total == nullptr) total = &all.by_name[name];
  running = total;
  started = now;
}

std::map<std::string, double> segment_means() {
  Timers& all = timers();
  const std::lock_guard<std::mutex> lock(all.mutex);
  std::map<std::string, double> means;
  for (const auto& [name, total] : all.by_name) {
    if (total.executions == 0) continue;
    means[name] =
        std::chrono::duration<double>(total.time).count() / static_cast<double>(total.executions);
  }
  return means;
}

SegmentPause::SegmentPause() : counted_(measuring.load(std::memory_order_relaxed)) {
  if (!counted_) return;
  Timers& all = timers();
  const std::lock_guard<std::mutex> lock(all.mutex);
  if (all.pauses++ == 0) all.paused_at = Clock::now();
}

SegmentPause::~SegmentPause() {
  if (!counted_) return;
  Timers& all = timers();
  const std::lock_guard<std::mutex> lock(all.mutex);
  if (--all.pauses == 0) all.paused_for += Clock::now() - all.paused_at;
}

}  // namespace apio::trace
