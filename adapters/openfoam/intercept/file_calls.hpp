// Lets the adapter see the C library's calls that name a file in a time directory. Code that goes
// past OpenFOAM's file handler, as OFstream does, expects to find the time that it has just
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
// Zeros if there is no such directory.
DirectoryId id_of(const std::string& directory);

enum class Use : std::uint8_t {
  look,            // Asks about the name itself, as stat does.
  make_directory,  // Of a name that may exist.
  make_time,       // Of the time itself, which does not.
  any,
};

// A path through a directory whose name is a number.
struct TimePath {
  DirectoryId parent;
  std::string time;
  std::string name;  // Inside the time. It may be empty.
  Use use;
};

// Both are called on any thread, ahead of the call, and must not throw.
struct FileWatcher {
  // Returns the path to use instead, if any.
  std::optional<std::string> (*locate)(const TimePath& path);
  // Another program is about to start, whose calls cannot be seen.
  void (*starting_program)();
};

// Once. False if this system does not let the calls be seen.
bool watch_file_calls(FileWatcher watcher);

// For the adapter's own threads, which must see the disk as it is.
void stop_watching_this_thread();

}  // namespace apio::foam
