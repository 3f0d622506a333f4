// Formats, compresses, writes and syncs one file. Runs on the writer's thread, and throws Failure.
#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

#include "disk/paged_file.hpp"
#include "format/numbers.hpp"

namespace apio::foam {

// OpenFOAM keeps only one of `name` and `name.gz`. Given either, returns the other.
std::string other_variant(const std::string& path);

class FileWriter {
 public:
  // `path` ends in .gz if the style is compressed. Its directory must exist.
  FileWriter(const std::string& path, Style style, Workspace& workspace);
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void add(std::string_view bytes);
  // Adds some of a list's numbers. `first` is the index in the whole list of the first of them.
  void add(const Numbers& part, std::uint64_t first);
  // Returns the file's size.
  std::uint64_t close();

 private:
  void compress(std::string_view bytes, int mode);

  PagedFile file_;
  Style style_;
  std::string text_;  // Formatted numbers that are about to be compressed.
  z_stream gzip_{};
};

}  // namespace apio::foam
