// Publishes the last time directories of a parallel run that can no longer use MPI. A rank that is
// dying, or leaving by exit(), reads from the disk which times every rank has synced, and publishes
// those for all ranks.
//
// Uses neither MPI nor OpenFOAM. Failures are thrown.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace apio::foam {

struct LastTimes {
  std::vector<std::string> roots;  // The directories in which the ranks keep their times.
  std::uint64_t run = 0;
  // Both count calls of runTime.write(). Every rank is sure to sync `certain` of them. A rank that
  // is stuck in MPI may never reach `wanted`, so the wait for those ends after `grace`.
  std::uint64_t certain = 0;
  std::uint64_t wanted = 0;
  std::chrono::steady_clock::duration grace{};
};

enum class Outcome : std::uint8_t {
  all_published,
  some_unsynced,
  out_of_reach,  // A directory is on another node's own disk, or its rank has finished.
};

// Any number of ranks may call it at once.
Outcome publish_last_times(const LastTimes& times);

}  // namespace apio::foam
