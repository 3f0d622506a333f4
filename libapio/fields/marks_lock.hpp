// What the Marks of all streams share. Only for the sources that define Marks.
#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "base/process_wide.hpp"
#include "fields/call_scope.hpp"
#include "fields/marks.hpp"
#include "windows/released_set.hpp"

namespace apio::runtime {

struct Marks::Shared {
  windows::ReleasedSet released;
  std::atomic<bool> busy{false};           // Some stream is not idle.
  std::atomic<bool> lends_by_name{false};  // It may have, since all learned fields were released.
  std::atomic<std::uint64_t> lendings{1};  // Counts what gives an FU by name something to do.
  std::atomic<bool> has_fu{false};
  std::atomic<bool> has_lu{false};
  std::mutex mutex;  // Guards `streams`, and every Marks.
  std::vector<Marks*> streams;
};

inline Marks::Shared& Marks::shared() {
  return base::process_wide<Shared>();
}

// Holds the mutex, and updates `busy` when it lets go.
class Marks::Lock {
 public:
  ~Lock() {
    const auto& streams = shared().streams;
    shared().busy = !std::all_of(streams.begin(), streams.end(), std::mem_fn(&Marks::idle));
  }

 private:
  CallScope scope_;
  std::lock_guard<std::mutex> guard_{shared().mutex};
};

}  // namespace apio::runtime
