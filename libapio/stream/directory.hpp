// A stream's directory, which only the root changes. No MPI. Unless a method says otherwise, it is
// for the committer, or for the solver's thread while no snapshot is in flight.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "format/series.hpp"
#include "format/series_file.hpp"
#include "stream/directory_lock.hpp"
#include "stream/options.hpp"
#include "stream/paths.hpp"
#include "stream/pruner.hpp"
#include "stream/snapshot.hpp"

namespace apio::stream {

// Where a run's snapshots start. Stored ones from there on are its abandoned future.
struct SeriesStart {
  std::int64_t first_step = 0;
  std::optional<std::int64_t> restored_step;
  Existing existing = Existing::branch;
};

// That of a stored mesh has no series.xmf.
enum class Role : std::uint8_t { series, mesh };

class Directory {
 public:
  // Locks the directory, finishes what a dead job had whole on disk, and clears up the rest.
  Directory(Paths paths, const Options& options, std::string stream_name, Role role);
  // Removes this run's hidden files.
  ~Directory();
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;

  const Paths& paths() const { return paths_; }
  Pruner& pruner() { return pruner_; }
  // Throws if another job has taken the directory over. For any thread.
  void require_lock() { lock_.confirm(); }

  // Changes no snapshot before the next commit. Throws if existing=refuse forbids it.
  void start_series(const SeriesStart& start);
  // For the thread that writes the frames, before each. Until a series has displaced the stored
  // snapshots that it must, the next run needs to know of that to finish one of its snapshots.
  void record_start();
  // Finishes or undoes a fork that a failure interrupted.
  void settle();

  // Gives a sound and durable file its final name. Throws if the snapshot is lost; returns a
  // failure that came after it had its name.
  std::optional<base::Failure> publish(const storage::Path& file, const format::Seal& seal);
  // Removes what it can of one that is lost. For any thread.
  void discard(const Snapshot& snapshot);
  // Has the destructor leave this run's hidden files to the next.
  void leave_unfinished() { leaves_unfinished_ = true; }

  void refresh_series_file();
  // Gives a series.xmf to each branch that has none.
  void list_branches_for_viewers() const;

 private:
  void recover();
  void remove_hidden_files(const std::function<bool(const HiddenName&)>& chosen) const;
  std::vector<std::int64_t> displaced_from(std::int64_t step) const;
  std::optional<format::Fork> fork_for(const format::Seal& seal);
  std::optional<base::Failure> give_name(const storage::Path& file, const format::Seal& seal);
  void announce(const format::Fork& fork) const;
  void forget_start();
  template <class Change>
  void tell_viewers(const Change& change);
  void warn_of(const std::optional<base::Failure>& failure) const;

  Paths paths_;
  std::string stream_name_;
  Role role_;
  Pruner pruner_;
  DirectoryLock lock_;
  std::optional<format::SeriesFile> series_file_;
  bool viewers_told_ = true;
  bool settled_ = false;
  bool leaves_unfinished_ = false;
  std::atomic<bool> discard_failed_{false};

  // No snapshot of a series commits before record_start() has succeeded, which orders the two
  // threads' uses of these.
  std::optional<SeriesStart> start_;  // Until the first snapshot of the series commits.
  bool start_recorded_ = true;
  bool has_start_file_ = false;  // It may exist.
};

}  // namespace apio::stream
