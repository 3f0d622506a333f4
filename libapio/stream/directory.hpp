// A stream's directory. No MPI. Only the root changes it, and on its writer thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "stream/snapshot.hpp"

namespace apio::stream {

// What every rank knows of the directory.
struct Paths {
  std::string directory;  // Absolute, since the solver may change its working directory.
  std::string run;        // Random, so that no two runs' temporary names collide.

  std::string file(std::string_view name) const { return fmt::format("{}/{}", directory, name); }
  std::string temporary(std::string_view what) const {
    return fmt::format("{}/.apio-{}-{}.tmp", directory, run, what);
  }
};

class Directory {
 public:
  // Makes the directory if need be.
  explicit Directory(Paths paths);
  // Removes this run's temporary files.
  ~Directory();
  Directory(const Directory&) = delete;
  Directory& operator=(const Directory&) = delete;

  // Gives a snapshot, whose blocks every rank has synced, its frame and its final name. `inode` is
  // that of the file that the ranks wrote, if known. Throws if the snapshot is lost; returns a
  // failure that came after it had its name.
  std::optional<base::Failure> commit(const Snapshot& snapshot, bool has_blocks,
                                      std::optional<std::uint64_t> inode);

 private:
  Paths paths_;
};

}  // namespace apio::stream
