#include "disk/last_times.hpp"

#include <thread>

#include "base/error.hpp"
#include "disk/hidden_directory.hpp"

namespace apio::foam {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds longest_wait{50};

bool pause_before(Clock::time_point deadline) {
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return Clock::now() < deadline;
}

Outcome publish_for_all(const LastTimes& times) {
  const Clock::time_point start = Clock::now();
  const std::vector<HiddenDirectory> directories(times.roots.begin(), times.roots.end());
  std::uint64_t synced = times.wanted;
  for (const HiddenDirectory& hidden : directories) {
    std::uint64_t here = 0;
    do {
      if (!hidden.is_in_use()) return Outcome::out_of_reach;
      const std::optional<Progress> progress = hidden.progress();
      if (progress && progress->run == times.run) here = progress->synced;
    } while (here < synced &&
             pause_before(start + (here < times.certain ? longest_wait : times.grace)));
    synced = std::min(synced, here);
  }
  // One time on all ranks, then the next, so that a kill here leaves at most one partial time.
  std::vector<std::vector<SyncedTime>> unpublished;
  std::uint64_t first = synced;
  for (const HiddenDirectory& hidden : directories) {
    unpublished.push_back(hidden.synced_times());
    if (!unpublished.back().empty()) first = std::min(first, unpublished.back().front().write);
  }
  for (std::uint64_t write = first; write <= synced; ++write) {
    for (std::size_t i = 0; i < directories.size(); ++i) {
      for (const SyncedTime& time : unpublished[i]) {
        if (time.write == write) directories[i].publish(time);
      }
    }
  }
  return synced == times.wanted ? Outcome::all_published : Outcome::some_unsynced;
}

}  // namespace

// A signal reaches all ranks, but one is enough to visit every directory. The directory `turn` is a
// mutex, and the rank that succeeds creates `shown_<n>` to tell the others that the work is done.
Outcome publish_last_times(const LastTimes& times) {
  const std::string common = HiddenDirectory(times.roots.front()).directory();
  const std::string turn = common + "/turn";
  const std::string done = fmt::format("{}/shown_{}", common, times.wanted);
  const Clock::time_point deadline = Clock::now() + longest_wait + times.grace;
  while (!storage::exists(done)) {
    const int result = storage::file_system().make_directory(turn);
    if (result == 0) {
      const Outcome outcome = publish_for_all(times);
      if (outcome == Outcome::all_published) storage::file_system().make_directory(done);
      storage::remove_if_empty(turn);
      return outcome;
    }
    if (result != -EEXIST) return Outcome::out_of_reach;
    if (!pause_before(deadline)) return Outcome::some_unsynced;
  }
  return Outcome::all_published;
}

}  // namespace apio::foam
