// A file that is written from start to end, through a buffer. Whole pages use direct I/O, because
// the page cache would cost the writer more CPU time than formatting does. Runs on the writer's
// thread, and throws Failure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/pages.hpp"
#include "storage/file.hpp"

namespace apio::foam {

// What the files of one writer share.
struct Workspace {
  storage::Direct direct = storage::Direct::automatic;
  std::vector<base::Pages> spare_buffers;  // Touching fresh memory costs more than filling it.
};

class PagedFile {
 public:
  static constexpr std::size_t least_room = std::size_t{64} << 10;

  // The directory of `path` must exist.
  PagedFile(std::string path, Workspace& workspace);

  // Where the next bytes go. room() is then at least least_room.
  char* next();
  std::size_t room() const { return buffer_.size() - used_; }
  void advance(std::size_t size) { used_ += size; }
  // Syncs the file, and returns its size.
  std::uint64_t close();
  const std::string& path() const { return path_; }

 private:
  void write_pages();

  std::string path_;
  Workspace& workspace_;
  base::Pages buffer_;
  std::size_t used_ = 0;
  std::optional<storage::File> file_;
  std::uint64_t offset_ = 0;
};

}  // namespace apio::foam
