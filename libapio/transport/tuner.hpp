// Finds the settings for writing that cost the solver least, by trying them on a run's snapshots.
// They all give the same file. No MPI: every rank makes the same calls with the same figures, and
// so comes to the same choice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "options/options.hpp"

namespace apio::transport {

struct WriteSettings {
  storage::Direct direct;
  storage::Pace pace;
};

// Of one snapshot, on the rank where each is worst. In seconds.
struct Measured {
  double cpu;      // Of the background threads.
  double writing;  // With the sync.
  double free;  // What the solver computed since the snapshot before, which can hide the writing.

  double cost() const { return cpu + std::max(writing - free, 0.0); }
};

class Tuner {
 public:
  // The time for less than this, on the mean rank, is mostly that of making and syncing a file.
  static constexpr std::uint64_t least_bytes = std::uint64_t{4} << 20;

  struct Candidate {
    WriteSettings settings;
    int trials = 0;
    double cost = 0;     // The least of them, since noise only adds.
    double writing = 0;  // Their sum.
  };
  struct Turn {
    enum class Kind : std::uint8_t { unmeasured, usual, trial };
    std::size_t candidate = 0;
    Kind kind = Kind::unmeasured;
  };

  // It varies only what `options` leave at auto. It starts with `direct`.
  Tuner(const Options& options, storage::Direct direct, bool tries_cache = true);

  // For a snapshot that opens, with so many bytes on the mean rank.
  Turn next(std::uint64_t bytes) const;
  // The snapshot's step has ended. Later, and in the same order, comes its measure, unless it is
  // lost.
  void ended(const Turn& turn);
  void learn(const Turn& turn, const std::optional<Measured>& measured);

  const std::vector<Candidate>& candidates() const { return candidates_; }
  std::size_t chosen() const { return chosen_; }
  int searches() const { return searches_; }  // That have come to a choice.

 private:
  void search();
  void conclude();
  void watch(double writing);

  std::vector<Candidate> candidates_;
  std::size_t chosen_ = 0;
  bool warm_ = false;  // A first snapshot has been written, which is slow whatever the settings.
  std::deque<std::size_t> to_try_;
  std::size_t awaited_ = 0;
  bool confirming_ = false;
  double free_ = 0;
  int searches_ = 0;
  int unusual_ = 0;            // Snapshots in a row whose time was far from that of the trials.
  std::uint64_t settled_ = 0;  // Snapshots since the last search.
  std::uint64_t pause_ = 16;   // The least number of those.
};

}  // namespace apio::transport
