// What a stream's directory should hold, worked out with none of the library's code.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "image.hpp"
#include "job.hpp"

namespace apio::test {

// Runs have ids below this, and steps up to that.
constexpr int run_ids = 6;
constexpr int last_step = 10;

struct Snapshot {
  int run;
  int step;
  bool damaged = false;

  bool operator==(const Snapshot& other) const {
    return run == other.run && step == other.step && damaged == other.damaged;
  }
};

using Series = std::map<int, Snapshot>;  // By step.

// Writes every snapshot that a run can write, and checks each by value through HDF5. From then on
// a file is whole and right if it has the bytes of one of them. So HDF5, which may crash on a torn
// file, never sees one. Uses the disk.
void learn_snapshots();

// A snapshot with one bit changed in the last rank's data.
Bytes damage(const Snapshot& snapshot);

// A run that may have been cut short.
struct Attempt {
  Run run;
  std::set<int> acknowledged = {};

  void note(const Event& event);
};

// A directory with no fork under way and nothing left to prune.
struct History {
  Series series;
  std::vector<Series> branches;

  std::optional<Snapshot> restored_by(const Run& run) const;
  // An attempt has committed the steps that it acknowledged, those that `stored` shows, and any
  // later ones that are whole there, which the next run must finish.
  History after(const Attempt& attempt, const Image& stored) const;
  std::string describe() const;
};

// These throw a Violation.

// Each file with a final name is whole and right, and all that `history` has is somewhere.
void check_nothing_lost(const Image& stored, const History& history);
// The directory holds `history` and nothing else.
void check_clean(const Image& stored, const History& history);
void check_restored(const Outcome& outcome, const Run& run, const History& before);

}  // namespace apio::test
