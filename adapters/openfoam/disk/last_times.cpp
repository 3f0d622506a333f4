#include "disk/last_times.hpp"

#include <thread>

#include "base/error.hpp"
#include "disk/staging.hpp"

namespace apio::foam {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds patience{50};

bool pause_before(Clock::time_point deadline) {
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return Clock::now() < deadline;
}

Outcome publish_for_all(const LastTimes& times) {
  const Clock::time_point start = Clock::now();
  const std::vector<Staging> stagings(times.roots.begin(), times.roots.end());
  std::uint64_t sealed = times.wanted;
  for (const Staging& staging : stagings) {
    std::uint64_t here = 0;
    do {
      if (!staging.is_in_use()) return Outcome::out_of_reach;
      const std::optional<Mark> mark = staging.mark();
      if (mark && mark->run == times.run) here = mark->sealed;
    } while (here < sealed &&
             pause_before(start + (here < times.certain ? patience : times.grace)));
    sealed = std::min(sealed, here);
  }
  // Time by time, so that a kill now finds at most one that only some ranks show.
  std::vector<std::vector<SealedTime>> hidden;
  std::uint64_t first = sealed;
  for (const Staging& staging : stagings) {
    hidden.push_back(staging.sealed_times());
    if (!hidden.back().empty()) first = std::min(first, hidden.back().front().write);
  }
  for (std::uint64_t write = first; write <= sealed; ++write) {
    for (std::size_t i = 0; i < stagings.size(); ++i) {
      for (const SealedTime& time : hidden[i]) {
        if (time.write == write) stagings[i].publish(time);
      }
    }
  }
  return sealed == times.wanted ? Outcome::all_published : Outcome::some_unsealed;
}

}  // namespace

// A signal comes to all ranks. So that they do not each visit every directory, one at a time has
// the turn, and leaves word of what it has done.
Outcome publish_last_times(const LastTimes& times) {
  const std::string meeting = Staging(times.roots.front()).directory();
  const std::string turn = meeting + "/turn";
  const std::string done = fmt::format("{}/shown_{}", meeting, times.wanted);
  const Clock::time_point deadline = Clock::now() + patience + times.grace;
  while (!storage::exists(done)) {
    const int result = storage::file_system().make_directory(turn);
    if (result == 0) {
      const Outcome outcome = publish_for_all(times);
      if (outcome == Outcome::all_published) storage::file_system().make_directory(done);
      storage::remove_if_empty(turn);
      return outcome;
    }
    if (result != -EEXIST) return Outcome::out_of_reach;
    if (!pause_before(deadline)) return Outcome::some_unsealed;
  }
  return Outcome::all_published;
}

}  // namespace apio::foam
