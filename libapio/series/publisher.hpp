// Gives a job's finished snapshots their final names, and moves the stored ones that they displace
// out of the way. For the root's commit thread, or its solver thread while no snapshot is in
// flight.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "format/header.hpp"
#include "options/options.hpp"
#include "series/directory.hpp"

namespace apio::series {

// Where a run's snapshots start. The stored ones from that step on will be displaced.
struct SeriesStart {
  std::int64_t first_step = 0;
  std::optional<std::int64_t> restored_step;
  Existing existing = Existing::branch;
};

class Publisher {
 public:
  // Is given the first step that is about to be displaced.
  using BeforeDisplacing = std::function<void(std::int64_t)>;
  struct Outcome {
    bool made_branch = false;
    std::optional<base::Failure> late;  // A failure that came after the snapshot had its name.
  };

  // Publishes the snapshots that a dead job had whole on disk. `note` is told of those, and of any
  // that are displaced.
  Publisher(Directory& directory, Note note);

  // Changes no snapshot before the next is published. Throws if existing=refuse forbids it.
  void start_series(const SeriesStart& start);
  // For the thread that writes metadata, before each snapshot's. Until a series has displaced what
  // it must, the next job needs to know where it started in order to recover one of its snapshots.
  void record_start();

  // `file` is sound and durable. Throws if it has not got its name.
  Outcome publish(const storage::Path& file, const format::Header& header,
                  const BeforeDisplacing& before_displacing);
  // Removes what it can of a snapshot that is lost. `subfiles` may be empty. For any thread.
  void discard(const storage::Path& file, const storage::Path& subfiles);

  // The last call. Removes this run's hidden files, unless they are to be left for recovery.
  // Returns a failure to settle the directory.
  std::optional<base::Failure> close(bool leave_unfinished);

 private:
  void recover();
  std::vector<std::int64_t> displaced_from(std::int64_t step) const;
  std::optional<Branching> branching_for(const format::Header& header);
  void note_displaced(const Branching& branching) const;
  void forget_start();

  Directory& directory_;
  const Paths& paths_;
  Note note_;
  std::atomic<bool> discard_failed_{false};

  // No snapshot of a series is published before record_start() has succeeded, which orders the two
  // threads' uses of these.
  std::optional<SeriesStart> start_;  // Until the first snapshot of the series is published.
  bool start_recorded_ = true;
  bool has_start_file_ = false;  // It may exist.
};

}  // namespace apio::series
