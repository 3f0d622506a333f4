// One file with a header: a snapshot's own, or one of its subfiles. Failures are as in reader.hpp.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/header.hpp"
#include "storage/file.hpp"

namespace apio::format {

constexpr std::size_t direct_read_size = std::size_t{4} << 20;

[[noreturn]] void damaged(const storage::Path& path, std::string_view how);

class SnapshotFile {
 public:
  // Checks the header and the file's size, and no more. `header` stands in for the stored one.
  SnapshotFile(const storage::Path& path, storage::Direct direct, bool is_subfile = false,
               const Header* header = nullptr);

  const std::string& path() const { return file_.path().text(); }
  const storage::Path& location() const { return file_.path(); }
  const Header& header() const { return header_; }

  void check_metadata(const std::vector<Extent>& areas);
  // The descriptor that reads that block fastest. It may use direct I/O, and so need whole pages.
  storage::File& file_for(const Extent& block);
  // Reads without verifying. Throws if the file ends first.
  void read(const Extent& extent, void* out);

 private:
  storage::File file_;
  storage::Direct direct_;
  std::optional<storage::File> direct_file_;
  Header header_;
};

}  // namespace apio::format
