// The end of a parallel run that can no longer use MPI. A rank that is dying, or leaving by exit(),
// learns from the disk which times all ranks have sealed, and publishes them for all.
//
// No MPI and no OpenFOAM. Failures are thrown.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace apio::foam {

struct LastTimes {
  std::vector<std::string> roots;  // Of all ranks.
  std::uint64_t run = 0;
  // Counts of runTime.write(). All ranks are going to seal the first; others may be stuck in MPI
  // ahead of the second, and are given only so much `grace` for it.
  std::uint64_t certain = 0;
  std::uint64_t wanted = 0;
  std::chrono::steady_clock::duration grace{};
};

enum class Outcome : std::uint8_t {
  all_published,
  some_unsealed,
  out_of_reach,  // A directory is on another node's own disk, or its rank has finished.
};

// Any number of ranks may call it at once.
Outcome publish_last_times(const LastTimes& times);

}  // namespace apio::foam
