// Lets the adapter see the C library's calls that name a file in a time directory. Code that
// bypasses OpenFOAM's file handler, as OFstream does, expects to find the time that it has just
// written.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace apio::foam {

// The same for all the paths that lead to one directory: its device and its inode.
using DirectoryId = std::pair<dev_t, ino_t>;
// Returns zeros if there is no such directory.
DirectoryId id_of(const std::string& directory);

// What an intercepted call does with its path.
enum class Use : std::uint8_t {
  query,           // Only asks about the path, as stat does.
  make_directory,  // mkdir, in every case but the next.
  make_time,       // mkdir of the time directory itself, which does not exist yet.
  any,             // May read or change what is there.
};

// A path through a directory whose name is a number.
struct TimePath {
  DirectoryId parent;
  std::string time;
  std::string name;  // The rest of the path, inside the time directory. It may be empty.
  Use use;
};

// Both are called on any thread, ahead of the call, and must not throw.
struct FileWatcher {
  // Returns the path to use instead, if any.
  std::optional<std::string> (*locate)(const TimePath& path);
  // Another program is about to start, whose calls cannot be seen.
  void (*starting_program)();
};

// Call it only once. Returns false if the calls cannot be intercepted on this system.
bool watch_file_calls(FileWatcher watcher);

// For the adapter's own threads, which must see the disk as it is.
void stop_watching_this_thread();

}  // namespace apio::foam
