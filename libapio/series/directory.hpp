// The one owner of a stream's directory while a job or the tool changes it: its lock, and the
// clean-up of what a crash has left there. No MPI.
#pragma once

#include <functional>
#include <string>

#include "series/directory_lock.hpp"
#include "series/listing.hpp"
#include "series/paths.hpp"

namespace apio::series {

using Note = std::function<void(const std::string& text)>;

// Removes the hidden files that `chosen` picks, or all. The caller must hold the lock of this
// directory, or that of the stream whose mesh it holds.
void remove_hidden_files(const Paths& paths,
                         const std::function<bool(const HiddenName&)>& chosen = {});

// One thread at a time, unless a method says otherwise.
class Directory {
 public:
  // Locks it, and settles a branching that a crash has interrupted. `note` is told of a long wait.
  Directory(Paths paths, const Note& note);

  const Paths& paths() const { return paths_; }
  // Throws if another job has taken the directory over. For any thread.
  void require_lock() { lock_.confirm(); }

  // These two are as in series/branching.hpp. The second does nothing when there is no need.
  void begin_branching(const Branching& branching);
  void settle();

 private:
  Paths paths_;
  DirectoryLock lock_;
  bool settled_ = false;
};

}  // namespace apio::series
