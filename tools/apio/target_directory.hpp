// A stream's directory that the tool writes into. While this lives, no job can open it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "sample/compressed_file.hpp"
#include "series/directory.hpp"
#include "series/series_file.hpp"

namespace apio::tool {

// Throws a wrong call unless `destination` can be a directory, is not in use, and is no place that
// belongs to `source`. `hint` is for when the two are one.
void check_destination(const std::string& source, const std::string& destination,
                       std::string_view hint);

class TargetDirectory {
 public:
  // Makes the directory if need be, locks it, and removes what an interrupted call of the tool
  // left.
  explicit TargetDirectory(const storage::Path& directory);

  // Pinned, as are the paths below it.
  const storage::Path& directory() const { return paths().directory; }
  const series::Paths& paths() const { return directory_.paths(); }
  storage::Path path_of(std::int64_t step) const;
  series::SeriesFile& series_file() { return series_file_; }

  // Gives the snapshot its name, in one step, once it is durable and has been read back. Before
  // that it calls `last_check` with the file's temporary path. After a failure, nothing is left.
  void put(const sample::NewSnapshot& snapshot,
           const std::function<void(const storage::Path&)>& last_check = {});
  void put_record(std::string_view name, std::string_view text);
  // Copies a small file of that name from another directory, if only that one has it.
  void copy_record(const std::string& from, std::string_view name);

 private:
  series::Directory directory_;
  series::SeriesFile series_file_;
};

}  // namespace apio::tool
