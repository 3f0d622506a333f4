// What is known of one field's windows on this rank: whether to trust its marks, and their costs.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "options/options.hpp"
#include "pipeline/stalls.hpp"

namespace apio::windows {

using pipeline::Clock;

// Why a field is copied in spite of its marks.
enum class Distrust : std::uint8_t {
  none,
  no_fu,          // No FU came between two of its LUs.
  changed_early,  // Between its LU and the end of the step.
  changed_late,   // Between the end of the step and its FU.
  moved,          // Its array was replaced after its LU.
  unseen_frees,   // The caller cannot tell when its array is freed.
};

struct Costs {
  std::int64_t queued_at_lu = 0;
  std::int64_t taken_at_end = 0;
  std::int64_t windows = 0;  // Those that an FU closed.
  Clock::duration in_windows{};
  Clock::duration waited{};
  Clock::duration copying{};
  Clock::duration hashing{};  // By the guard, on the solver's thread.
  std::uint64_t spilled = 0;
  Clock::duration writing{};  // In the background. The step calls add it up, with no lock.

  void add(const pipeline::ReleaseCost& cost) {
    waited += cost.waited;
    copying += cost.copying;
    spilled += cost.spilled;
  }
};

struct Window;

// Of one array of a field: its only one, or one of its blocks. It needs the Tracker's lock.
struct ArrayHistory {
  // How far the writer had got at the last FU, if not to the end.
  std::optional<std::uint64_t> pieces_in_window;
  std::vector<Window*> open;  // There are several if its buffers take turns.
};

// `distrust` is for any thread. The rest needs the same lock as the Tracker that it is used with.
struct History {
  std::atomic<Distrust> distrust{Distrust::none};
  bool rehearsed = false;  // A whole window has been seen with no change in it.
  std::optional<Clock::duration> last_window;
  Costs costs;

  // Keeps the first reason. For any thread.
  void stop_trusting(Distrust reason) {
    Distrust none = Distrust::none;
    distrust.compare_exchange_strong(none, reason);
  }
  bool distrusted() const { return distrust != Distrust::none; }
  bool trusted() const { return rehearsed && !distrusted(); }
};

}  // namespace apio::windows
