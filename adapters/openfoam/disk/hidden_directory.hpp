// The hidden directory in which time directories are written before they are published. There is
// one in the case, or one in each of its processor directories. It holds:
//
//     lock                 A file that the run keeps locked.
//     mark_<run>_<n>/      An empty directory, whose name records the run's progress: the files of
//                          its first n calls of runTime.write() are synced here.
//     unfinished/<time>/   A time that is being written.
//     <k>_<n>_<time>/      The kth time that is complete and synced here. Its files are from the
//                          nth runTime.write(), or were added after it.
//     trash/               A time that purgeWrite is removing.
//     turn/, shown_<n>/    How dying ranks take turns; see last_times.cpp.
//
// A time is published by a rename, and only by the run that wrote it. What a dead run has left here
// never becomes part of the case.
//
// Uses neither MPI nor OpenFOAM. Failures are thrown.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/file.hpp"

namespace apio::foam {

struct Progress {
  std::uint64_t run = 0;
  std::uint64_t synced = 0;  // Calls of runTime.write().
};

struct SyncedTime {
  std::uint64_t order = 0;  // k, above.
  std::uint64_t write = 0;  // n, above.
  std::string time;
};

// Holds only paths, so any thread may use it.
class HiddenDirectory {
 public:
  // `root` is the directory that holds the published times.
  explicit HiddenDirectory(const std::string& root);
  const std::string& root() const { return root_; }
  const std::string& directory() const { return own_; }

  // Creates the directory and locks it. Returns nothing if another process holds the lock.
  std::optional<storage::File> lock() const;
  // Whether a run has created the directory, and has not yet removed it.
  bool is_in_use() const { return storage::exists(own_ + "/lock"); }
  // Removes what an earlier run has left.
  void clear() const;
  // Removes the directory itself.
  void remove() const;

  std::optional<Progress> progress() const;
  void start_progress(std::uint64_t run) const;
  void advance_progress(const Progress& from, std::uint64_t synced) const;

  // These two return a path, which need not exist.
  std::string unfinished_path(const std::string& time) const;
  std::string synced_path(const SyncedTime& time) const;
  // Whether the time is in the root, where OpenFOAM sees it.
  bool is_visible(const std::string& time) const;
  // Returns them in the order in which they were synced.
  std::vector<SyncedTime> synced_times() const;

  // Moves a visible time into unfinished/.
  void hide(const std::string& time) const;
  void discard(const std::string& time) const;
  // Syncs an unfinished time, and moves it out of unfinished/. If the solver has touched it by file
  // calls of its own, its files are synced too. Returns false if the solver has removed it.
  bool sync(const SyncedTime& time, bool solver_touched) const;
  // The quick part of publish(). It does nothing if a time of that name is visible already.
  void rename_into_place(const SyncedTime& time) const;
  // Makes the time visible, durably. Its files are merged into a visible time of the same name.
  void publish(const SyncedTime& time) const;
  void purge(const std::string& time) const;

 private:
  std::string path_of(const Progress& progress) const;

  std::string root_;
  std::string own_;
};

}  // namespace apio::foam
