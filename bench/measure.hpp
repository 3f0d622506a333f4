// The benchmark's measurements. All are collective, and write only to a directory that they make.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "stencil.hpp"

namespace bench {

struct Block {
  double seconds = 0;              // The timed steps and the drain.
  double drain_seconds = 0;        // The drain alone, on the slowest rank.
  double stolen_seconds = 0;       // During both.
  double peak_resident_bytes = 0;  // Of the process so far, on the largest rank, before read-back.
  std::string report;              // On rank 0, the contender's report.json if it wrote one.
};

// Opens the contender and writes one untimed step, which touches its buffers. Then times `steps`
// steps and the drain. Then, untimed: closes, reads back, deletes and syncs.
Block run_block(Stencil& stencil, const std::string& contender, int steps,
                const std::filesystem::path& directory);

// The order of `count` contenders in a round. Over `count` rounds each has every place once and,
// if `count` is even, comes straight after each other once (a Williams square).
std::vector<int> order_in_round(int count, int round);

// Nanoseconds per call on a step that is not written, on the slowest rank.
struct IdleCalls {
  double iwait = 0;
  double iwrite = 0;
  double alternating = 0;
};

IdleCalls time_idle_calls(Stencil& stencil, const std::filesystem::path& directory);

struct Read {
  std::string way;  // restore, or plain reads: buffered or direct.
  bool cached;
  double seconds;
};

// Writes one snapshot, which it leaves, and reads it in each way in each round.
std::vector<Read> time_reads(Stencil& stencil, int rounds, const std::filesystem::path& directory);

}  // namespace bench
